import { expect, test } from 'vitest';
import { packContent } from './pack.ts';

test('packs bytes and the executable bit under the path that Ansible sees, as plain JSON', async () => {
  const tree = {
    files: new Map([['shared/tool', { type: 'executable' }]]),
    read: async (path) => Uint8Array.from(path === 'shared/tool' ? [0, 255] : []),
  };
  const content = { entry: { type: 'playbook', path: 'site.yml' }, rolesPaths: ['roles'], digest: 'd' };
  const packed = await packContent(tree, { ...content, files: new Map([['files/link', 'shared/tool']]) });
  expect(JSON.parse(JSON.stringify(packed))).toEqual({
    ...content,
    files: [{ path: 'files/link', base64: 'AP8=', executable: true }],
  });
});
