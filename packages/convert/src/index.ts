export { convert, type Tool } from './convert.ts';
export { formatList, formatSummary, LIST_FILE, needsEdits } from './summary.ts';
