import type { AnsibleContent, Tree } from '@tenantry/model';
import type { PackedContent } from './types.ts';

export async function packContent(tree: Tree, content: AnsibleContent): Promise<PackedContent> {
  const { entry, rolesPaths, requirements, release, digest } = content;
  const files = [];
  for (const [path, treePath] of content.files) {
    const base64 = Buffer.from(await tree.read(treePath)).toString('base64');
    files.push({ path, base64, executable: tree.files.get(treePath)?.type === 'executable' });
  }
  return {
    entry,
    files,
    rolesPaths: [...rolesPaths],
    ...(requirements !== undefined && { requirements }),
    ...(release && { release }),
    digest,
  };
}
