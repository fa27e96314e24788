import { type Command, Option } from 'commander';
import type { InventoryOptions } from '../actions/inventory.ts';
import type { LoginOptions } from '../actions/login.ts';
import type { RouteOptions } from '../actions/route.ts';
import { examples } from '../help.ts';
import { flag, pathOption } from '../options.ts';
import { clusterCommand, outputOption, repeatable } from './flags.ts';

export function addOpenShiftCommands(program: Command): void {
  clusterCommand(program, 'route', [
    flag(
      '-n, --namespace <name>',
      "the Service's namespace; needed unless the repository has one Service of that name",
    ),
    new Option('--name <name>', "the Route's name; without it, the Service's"),
    flag('--hostname <host>', 'without it, the cluster chooses one'),
    flag('--url-path <path>', 'route only the requests below this path'),
    new Option('--port <port>', "a port's name or target; without it, the Service's first TCP port"),
    flag('--termination <kind>', 'where TLS ends; without it, plain HTTP').choices([
      'insecure',
      'edge',
      'passthrough',
      'reencrypt',
    ]),
    flag('--insecure-policy <policy>', 'what becomes of plain HTTP').choices(['allow', 'redirect', 'disallow']),
    pathOption(),
    outputOption('yaml'),
  ])
    .summary('print a Route for a Service, to commit')
    .description("Prints a Route. The Service is looked for in this directory's manifests, and then in the cluster.")
    .argument('<service>', "the Service's name")
    .addHelpText(
      'after',
      examples({
        'Serve a shop over TLS':
          'tenantry route shop -n payments --termination edge --insecure-policy redirect > route.yaml',
      }),
    )
    .action(async (service: string, options: RouteOptions) =>
      (await import('../actions/route.ts')).route(service, options),
    );

  clusterCommand(program, 'login', [flag('-u, --username <name>', 'whom to log in as').makeOptionMandatory()])
    .summary('log in to OpenShift, and update the kubeconfig')
    .description('Logs in to OpenShift. The password comes from TENANTRY_PASSWORD, a prompt, or standard input.')
    .argument('[server]', "the API server's URL; without it, the current context's")
    .addHelpText('after', examples({ 'Log in': 'tenantry login https://api.example.org:6443 -u developer' }))
    .action(async (server: string | undefined, options: LoginOptions) =>
      (await import('../actions/login.ts')).login(server, options),
    );

  clusterCommand(program, 'logout', [])
    .summary('revoke the OpenShift token, and remove it from the kubeconfig')
    .description("Revokes the context's OpenShift token, and removes it from the kubeconfig.")
    .addHelpText('after', examples({ 'Log out of the current context': 'tenantry logout' }))
    .action(async (options: LoginOptions) => (await import('../actions/login.ts')).logout(options));

  clusterCommand(program, 'inventory', [
    new Option('--list', 'print every host and group, which is the default'),
    new Option('--host <name>', "print one host's variables"),
    repeatable(flag('-n, --namespace <name>', 'only this namespace; repeat for more')),
  ])
    .summary('print tenants, pods, services and routes as an Ansible inventory')
    .description("Prints the cluster's tenants, pods, services and routes, as an Ansible inventory script does.")
    .addHelpText('after', examples({ "List one namespace's hosts": 'tenantry inventory -n payments' }))
    .action(async (options: InventoryOptions) => (await import('../actions/inventory.ts')).inventory(options));
}
