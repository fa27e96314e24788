import { PassThrough, type Readable } from 'node:stream';
import { HEARTBEAT_MS } from '@tenantry/api';
import { areSame } from '@tenantry/model';
import { Refusal } from './refusal.ts';

const MOST_STREAMS = 100;
/** Apart from those, so that no team takes the places of the platform, and no person those of the teams. */
const MOST_STREAMS_OF_TEAMS = { all: 1000, each: 10 };
const LOOK_EVERY_MS = 500;
/** A page takes silence for a frozen service, and a proxy for a dead connection. */
const LOOKS_BETWEEN_HEARTBEATS = HEARTBEAT_MS / LOOK_EVERY_MS;
const HINT = 'data: {}\n\n';
const HEARTBEAT = `event: heartbeat\n${HINT}`;

/** Someone who sees only a part, and is told only of its changes. */
export interface TeamListener {
  user: string;
  /** They change with that part. */
  parts: () => readonly unknown[];
}

interface Listening {
  team: TeamListener | undefined;
  seen: readonly unknown[];
  quietLooks: number;
}

/** Server-sent hints. It looks for changes, and only while someone listens, so no work ever has to tell it of one. */
export class Events {
  readonly #streams = new Map<PassThrough, Listening>();
  #timer: NodeJS.Timeout | undefined;
  #seen: unknown;

  /** `edition` gives another value after each change. */
  constructor(private readonly edition: () => unknown) {}

  open(team?: TeamListener): Readable {
    this.#refuseIfFull(team);
    if (this.#streams.size === 0) {
      this.#seen = this.edition();
      this.#timer = setInterval(() => this.#look(), LOOK_EVERY_MS).unref();
    }
    const stream = new PassThrough({ highWaterMark: 1024 });
    this.#streams.set(stream, { team, seen: team?.parts() ?? [], quietLooks: 0 });
    stream.once('close', () => this.#forget(stream));
    stream.write(`retry: 2000\n${HINT}`);
    return stream;
  }

  /** The last hint makes each page ask, and learn why. */
  endAll(): void {
    for (const stream of this.#streams.keys()) {
      this.#forget(stream);
      stream.end(HINT);
    }
  }

  #refuseIfFull(team: TeamListener | undefined): void {
    const users = Array.from(this.#streams.values(), (listening) => listening.team?.user);
    const alike = users.filter((user) => user === team?.user).length;
    const isFull = team
      ? alike >= MOST_STREAMS_OF_TEAMS.each || users.filter(Boolean).length >= MOST_STREAMS_OF_TEAMS.all
      : alike >= MOST_STREAMS;
    if (isFull) throw new Refusal('busy', 'too many event streams are open; close a page, or ask now and then instead');
  }

  #forget(stream: PassThrough): void {
    if (this.#streams.delete(stream) && this.#streams.size === 0) clearInterval(this.#timer);
  }

  #look(): void {
    const edition = this.edition();
    const hasChanged = edition !== this.#seen;
    this.#seen = edition;
    for (const [stream, listening] of this.#streams) {
      const parts = hasChanged ? listening.team?.parts() : undefined;
      const isNews = parts ? !areSame(parts, listening.seen) : hasChanged;
      if (!isNews && ++listening.quietLooks < LOOKS_BETWEEN_HEARTBEATS) continue;
      [listening.seen, listening.quietLooks] = [parts ?? listening.seen, 0];
      // A client that has stopped reading loses its place.
      if (!stream.write(isNews ? HINT : HEARTBEAT)) stream.destroy();
    }
  }
}
