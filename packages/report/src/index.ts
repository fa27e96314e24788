export { formatJson, formatObjects } from './documents.ts';
export { createLogger, type Logger, type LoggerOptions } from './logger.ts';
export { oneLine, printable } from './printable.ts';
export { isStatusFile } from './status-path.ts';
export { statusCommitMessage, statusFiles } from './status-files.ts';
export { type Colors, colorsFor } from './terminal/colors.ts';
export { formatDiagnostics } from './terminal/diagnostics.ts';
export { formatApply, formatCheck, formatDiff, formatStatus } from './terminal/reports.ts';
