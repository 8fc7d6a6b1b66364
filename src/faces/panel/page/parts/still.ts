import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const STILL_MS = 600;

/** A control that has just appeared or moved may be under a click that was meant for another, so it is not ready yet. */
export function useReadyOnceStill<E extends HTMLElement>(): { ref: RefObject<E | null>; isReady: boolean } {
  const ref = useRef<E>(null);
  const place = useRef<number>(undefined);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  const [isReady, setReady] = useState(false);
  const notice = (): void => {
    if (ref.current?.offsetTop === place.current) return;
    place.current = ref.current?.offsetTop;
    setReady(false);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => setReady(true), STILL_MS);
  };
  useLayoutEffect(notice);
  // What is above it may also grow by itself, which resizes something around both.
  useLayoutEffect(() => {
    const observer = new ResizeObserver(notice);
    for (let around = ref.current?.parentElement; around; around = around.parentElement) observer.observe(around);
    return () => observer.disconnect();
  }, []);
  return { ref, isReady };
}
