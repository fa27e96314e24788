export { chatMessage, type ChatOptions } from './chat-message.ts';
export { type FleetPreview, fleetPreviewComment, previewComment } from './comment/preview-comment.ts';
export { headlineOf as previewHeadline, previewStatusOf } from './comment/preview-status.ts';
export {
  describeOvertaken,
  fleetResultComment,
  type MergeResult,
  resultComment,
  resultStatusOf,
  tellsOfRollout,
} from './comment/result-comment.ts';
export { formatFleetJson, formatJson, formatList, formatObjects, jsonText } from './documents.ts';
export type { InstanceReport } from './fleet.ts';
export { fullDiff } from './full-diff.ts';
export { createLogger, type Logger } from './logger.ts';
export { markdownCode, markdownTable, markdownText } from './markdown.ts';
export { oneLine, printable } from './printable.ts';
export { describeAction } from './runs.ts';
export { isStatusFile, STATUS_README, statusPathOf } from './status-path.ts';
export { rolloutsFileOf, statusCommitMessage, statusDigestOf, statusFiles } from './status-files.ts';
export { type Colors, colorsFor } from './terminal/colors.ts';
export { formatDiagnostics } from './terminal/diagnostics.ts';
export { formatExplanation } from './terminal/explanation.ts';
export { formatFleetCheck, formatFleetDiff, formatFleetStatus } from './terminal/fleet.ts';
export { formatApply, formatCheck, formatDiff, formatPreview, formatStatus } from './terminal/reports.ts';
export { describePlan, progressOf } from './rollouts.ts';
