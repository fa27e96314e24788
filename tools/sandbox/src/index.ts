export { startCluster, type SandboxCluster } from './cluster/cluster.ts';
export { eventually } from './eventually.ts';
export { createBareRepository, createWorkingCopy, type BareRepository, type WorkingCopy } from './git.ts';
export { startGitea, type GiteaRepository, type GiteaUser, type SandboxGitea } from './gitea/gitea.ts';
export { freePort } from './ports.ts';
export { startProcess, type SandboxProcess } from './process.ts';
export { startRedis, type SandboxRedis } from './redis.ts';
export { startSandbox, type Sandbox } from './sandbox.ts';
export { createTempDirectory } from './temp-directory.ts';
