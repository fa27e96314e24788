import { once } from 'node:events';
import { parseArgs } from 'node:util';
import { toolPath } from '@tenantry/toolchain';
import { heading, say } from './narrator.ts';
import { scenes } from './scenes.ts';
import { setStage, type Stage } from './stage.ts';

async function main(): Promise<void> {
  const { keep } = parseArgs({ options: { keep: { type: 'boolean' } } }).values;
  heading('Starting two Kubernetes API servers, Gitea, Redis and `tenantry serve --all` on examples/fleet');
  const stage = await setStage();
  try {
    say(`Watch it on the dashboard: ${stage.serviceUrl}/`);
    for (const [index, scene] of scenes.entries()) {
      heading(`${index + 1}. ${scene.title}`);
      await scene.play(stage);
    }
    if (keep) await stayUp(stage);
    else heading('Done. To look around for yourself: npm run demo -- --keep');
  } finally {
    await stage.stop();
  }
}

async function stayUp({ gitea, repository, clone, kubeconfig, service, serviceUrl }: Stage): Promise<void> {
  heading('Everything stays up until you press Ctrl-C');
  const page = repository.url.replace(/\.git$/, '');
  say(`Dashboard   ${serviceUrl}/`);
  say(`Repository  ${page}`);
  say(`Previews    ${page}/pulls?state=all`);
  say(`Status      ${page}/src/branch/tenantry/status/prod`);
  say(`Login       ${gitea.user} / ${gitea.password}`);
  say(`Service     ${serviceUrl}/readyz and /metrics`);
  say(`Your clone  ${clone.dir}`);
  say(`Clusters    export KUBECONFIG=${kubeconfig}   # contexts prod and staging`);
  say(`kubectl     ${toolPath('kubectl')}`);
  const crashed = service.exited.then(() => `tenantry ended:\n${service.output().slice(-4000)}`);
  const ending = await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM'), crashed]);
  if (typeof ending === 'string') throw new Error(ending);
}

main().catch((error: unknown) => {
  console.error(`\nThe demo failed: ${error instanceof Error ? error.message : String(error)}`);
  process.exit(1);
});
