import { createContext } from 'react';

/** The instance that requests and links within are for. Undefined where there is only one, or they are for all. */
export const InstanceName = createContext<string | undefined>(undefined);
