// Pointers, keys and sizes.
import { type Signal, useSignal } from "@preact/signals";
import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";

interface DragHandlers {
  /** With the pixels from where it began. */
  move: (x: number, y: number, event: PointerEvent) => void;
  end?: () => void;
  /** By Escape, or when the system takes the pointer. */
  cancel?: () => void;
  /** The pointer went up without having moved. */
  click?: () => void;
}

const SLACK_PIXELS = 3;

/** Follows the pointer from a press of the main button until it goes up. */
export function beginDrag(press: PointerEvent, handlers: DragHandlers): void {
  if (press.button !== 0) return;
  press.stopPropagation();
  const listening = new AbortController();
  const options = { signal: listening.signal, capture: true };
  let hasMoved = false;
  const finish = (handler?: () => void) => {
    listening.abort();
    handler?.();
  };
  const move = (event: PointerEvent) => {
    const [x, y] = [event.clientX - press.clientX, event.clientY - press.clientY];
    hasMoved ||= Math.hypot(x, y) > SLACK_PIXELS;
    if (hasMoved) handlers.move(x, y, event);
  };
  const cancelOnEscape = (event: KeyboardEvent) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    finish(handlers.cancel);
  };
  addEventListener("pointermove", move, options);
  addEventListener("pointerup", () => finish(hasMoved ? handlers.end : handlers.click), options);
  addEventListener("pointercancel", () => finish(handlers.cancel), options);
  addEventListener("keydown", cancelOnEscape, options);
}

const ALIASES: Record<string, string> = { " ": "Space", Backspace: "Delete" };

/** Such as "Ctrl+Shift+z", "ArrowLeft" or "?". Command counts as Ctrl. */
function chordOf(event: KeyboardEvent): string {
  const isSymbol = /^[^a-z ]$/i.test(event.key);
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const held = [
    (event.ctrlKey || event.metaKey) && "Ctrl",
    event.altKey && "Alt",
    event.shiftKey && !isSymbol && "Shift",
  ];
  return [...held.filter(Boolean), ALIASES[key] ?? key].join("+");
}

export type Shortcuts = Record<string, (() => void) | undefined>;

/** These switch or change something, so holding one down must not repeat it. */
const ONCE_A_PRESS = /^([a-z?]|Space|Delete|Shift\+Enter)$/;

/** Runs the shortcut that a key stands for, if any, and keeps the key from all others. */
export function dispatch(event: KeyboardEvent, shortcuts: Shortcuts): void {
  const chord = chordOf(event);
  const run = shortcuts[chord];
  if (!run) return;
  event.preventDefault();
  event.stopPropagation();
  if (!(event.repeat && ONCE_A_PRESS.test(chord))) run();
}

/** Whether the focused element has its own use for the key. */
function isTaken({ target, key }: KeyboardEvent): boolean {
  if (!(target instanceof Element)) return false;
  if (target.closest("dialog, [popover]")) return true;
  if (target.matches("[type=range], select")) return /^(Arrow|Home|End|Page)/.test(key);
  if (target.matches("button, summary, [type=checkbox]")) {
    // After a click, Space still plays.
    return key === "Enter" || (key === " " && !cameByPointer);
  }
  return target.matches("input, textarea");
}

let cameByPointer = false;
addEventListener("pointerdown", () => {
  cameByPointer = true;
});
addEventListener("keyup", ({ key }) => {
  if (key === "Tab") cameByPointer = false;
});

/** Keys for the whole page, while the component lives. */
export function useShortcuts(shortcuts: Shortcuts): void {
  const latest = useRef(shortcuts);
  latest.current = shortcuts;
  useLayoutEffect(() => {
    const listen = (event: KeyboardEvent) => isTaken(event) || dispatch(event, latest.current);
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, []);
}

export function useSize(element: RefObject<Element>): { width: number; height: number } {
  const size = useSignal({ width: 0, height: 0 });
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry) size.value = { width: entry.contentRect.width, height: entry.contentRect.height };
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element, size]);
  return size.value;
}

export function setterOf<Value>(target: Signal<Value>): (value: Value) => void {
  return (value) => {
    target.value = value;
  };
}

export function togglerOf(target: Signal<boolean>): () => void {
  return () => {
    target.value = !target.value;
  };
}

/** The attributes that keep a text field and a signal the same. */
export function boundTo(text: Signal<string>) {
  const onInput = (event: { currentTarget: { value: string } }) =>
    setterOf(text)(event.currentTarget.value);
  return { value: text, onInput };
}
