/** The clone lacks an object that it should hold, or holds a broken one. A new clone cures it. */
export class DamagedCloneError extends Error {
  override readonly name = 'DamagedCloneError';
}

/** The remote does not have, or will not hand out, what was asked for. */
export class NotOfferedError extends Error {
  override readonly name = 'NotOfferedError';
}

/** The remote took the connection but not the commit. */
export class PushRefusedError extends Error {
  override readonly name = 'PushRefusedError';
}

/** A download is past its limit. */
export class TooLargeError extends Error {
  override readonly name = 'TooLargeError';
}
