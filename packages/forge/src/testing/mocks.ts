import type { MockForge } from '@tenantry/sandbox/forges';
import type { ForgeConnection } from '../connection.ts';
import { createPoliteFetch } from '../polite-fetch.ts';
import type { ForgeUnderTest } from './driver.ts';

export const PAGE_SIZE = 3;

/** Without the gap between writes. */
export function connectTo(
  { url, repository }: MockForge,
  apiPath: string,
  credentials: ForgeConnection['credentials'],
): ForgeConnection {
  const apiUrl = url + apiPath;
  return {
    apiUrl,
    webUrl: `${url}/${repository}`,
    repository,
    fetch: createPoliteFetch({ network: { fetch }, apiUrl }),
    credentials,
  };
}

export function underTest(mock: MockForge, forge: ForgeUnderTest['forge']): ForgeUnderTest {
  mock.driver.push('main', 'Start');
  return { ...mock, forge, pageSize: PAGE_SIZE };
}
