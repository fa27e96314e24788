export { describeNetworkError } from './describe-error.ts';
export { createNetwork, type Network } from './network.ts';
export { isRedirect, readBody } from './response.ts';
export { subnetOf } from './subnet.ts';
