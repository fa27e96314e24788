import type { Fault } from './faults/fault.ts';
import type { Random } from './random.ts';

const FAULTS_IN_A_ROUND = [2, 3, 4];

/** Rounds without end. Every fault has its turn before any comes again. */
export function* roundsOf(faults: readonly Fault[], random: Random): Generator<Fault[], never> {
  for (;;) {
    let left = random.shuffled(faults);
    while (left.length > 0) {
      const size = random.pick(FAULTS_IN_A_ROUND);
      const round: Fault[] = [];
      for (const fault of left) {
        const clashes = round.some(({ needs }) => needs.some((part) => fault.needs.includes(part)));
        if (round.length < size && !clashes) round.push(fault);
      }
      left = left.filter((fault) => !round.includes(fault));
      yield round;
    }
  }
}
