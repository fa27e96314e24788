export { describeNetworkError } from './describe-error.ts';
export type { DispatcherOptions } from './dispatcher.ts';
export { createNetwork, type Network, type NetworkOptions } from './network.ts';
export { isRedirect, readBody } from './response.ts';
