import { callSync, type Link } from "./link.js";

/** The clock of @sinonjs/fake-timers, which Jest and Vitest use. It hangs on each global that it fakes. */
interface FakeClock {
  now: number;
  uninstall: () => unknown;
}

const installedClock = (): FakeClock | undefined => (Date as { clock?: FakeClock }).clock;

const setClock = (link: Link, time: number): unknown => callSync(link, ["TEST", "CLOCK", "SET", String(Math.floor(time))]);

/** Has the server's clock run on from the real time, once the fake timers have gone. */
export function returnToRealTime(link: Link): void {
  setClock(link, Date.now());
  callSync(link, ["TEST", "CLOCK", "RESUME"]);
}

/** Every way of moving fake time assigns to `now`, before it runs the timers that are then due. */
export function followTimers(link: Link): void {
  const clock = installedClock();
  if (!clock) throw new Error("Date is not faked: call jest.useFakeTimers() or vi.useFakeTimers() before followTimers()");

  const following = (): boolean => installedClock() === clock && !link.stopped;
  link.realign = () => {
    if (!following()) return;
    callSync(link, ["TEST", "CLOCK", "FREEZE"]);
    setClock(link, clock.now);
  };
  link.realign();

  const { uninstall } = clock;
  clock.uninstall = () => {
    const followed = following();
    const timers = uninstall.call(clock);
    if (followed) {
      delete link.realign;
      returnToRealTime(link);
    }
    return timers;
  };

  let { now } = clock;
  const otherFollower = Object.getOwnPropertyDescriptor(clock, "now");
  Object.defineProperty(clock, "now", {
    get: () => now,
    set(time: number) {
      if (time === now) return;
      now = time;
      otherFollower?.set?.(time);
      if (following()) setClock(link, time);
    },
  });
}
