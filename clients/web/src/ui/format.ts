// Numbers, times and enums as people read them.
import { type Timestamp, timestampMs } from "@bufbuild/protobuf/wkt";

export function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}

/** With at most that many decimals, and never "-0". */
export function decimal(value: number, digits = 2): string {
  return String(Number(value.toFixed(digits)) + 0);
}

export function count(number: number | bigint, noun: string, plural = `${noun}s`): string {
  return `${number.toLocaleString("en")} ${Number(number) === 1 ? noun : plural}`;
}

export function duration(seconds: number): string {
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export function distance(units: number, metersPerUnit: number): string {
  if (metersPerUnit <= 0) return `${decimal(units)} units`;
  const meters = units * metersPerUnit;
  return meters >= 1 ? `${decimal(meters)} m` : `${decimal(meters * 100, 1)} cm`;
}

/** "work_in_progress" as "Work in progress". */
export function words(name: string | undefined): string {
  const text = (name ?? "").toLowerCase().replaceAll("_", " ");
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function exactTime(time: Timestamp | undefined): string {
  if (!time) return "";
  return new Date(timestampMs(time)).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "short",
  });
}

export function ago(time: Timestamp | undefined): string {
  if (!time) return "";
  const minutes = Math.floor((Date.now() - timestampMs(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return new Date(timestampMs(time)).toLocaleDateString([], { dateStyle: "medium" });
}

/** Hues that read well both as dark and as light colours. */
const HUES = [255, 165, 305, 35, 205, 345, 280, 140, 230];

/** A hue that a name always has. */
export function hueOf(name: string): number {
  const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 65_521, 7);
  return HUES[hash % HUES.length] ?? 0;
}

/** The first of "name", "name 2" and so on that is not taken. */
export function freeName(name: string, taken: string[]): string {
  let candidate = name;
  for (let number = 2; taken.includes(candidate); number++) candidate = `${name} ${number}`;
  return candidate;
}
