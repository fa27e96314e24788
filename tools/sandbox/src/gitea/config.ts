import { randomBytes } from 'node:crypto';

export function giteaConfig(dir: string, port: number): string {
  const secret = (): string => randomBytes(32).toString('base64url');
  return `RUN_MODE = prod
WORK_PATH = ${dir}

[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
LOCAL_ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true

[database]
DB_TYPE = sqlite3
PATH = ${dir}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000

[security]
INSTALL_LOCK = true
SECRET_KEY = ${secret()}
INTERNAL_TOKEN = ${secret()}
; Passwords here are random and short-lived, so a slow hash would buy nothing.
PASSWORD_HASH_ALGO = pbkdf2$10$32

[oauth2]
; Spares generating an RSA key.
ENABLED = false
JWT_SECRET = ${secret()}

[service]
DISABLE_REGISTRATION = true

[repository]
DEFAULT_BRANCH = main

[webhook]
ALLOWED_HOST_LIST = loopback

[queue]
TYPE = channel

; Under load, a channel can take an item that it has handed on for one that still waits. A pull request would then stay
; unchecked for good, and could never be merged.
[queue.pr_patch_checker]
TYPE = level

[indexer]
ISSUE_INDEXER_TYPE = db

[actions]
ENABLED = false

[cron.update_checker]
ENABLED = false

[log]
LEVEL = Warn
`;
}
