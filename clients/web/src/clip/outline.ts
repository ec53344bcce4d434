// A clip's structure: all but its keys.

import type { ChannelSet } from "pegbar/v1/channel_pb";
import { type DataBlock, MotionKind } from "pegbar/v1/data_block_pb";
import type { Layer, Slot } from "pegbar/v1/layer_pb";
import type { Strip } from "pegbar/v1/strip_pb";
import { Cache } from "../api/cache";
import { api, listAll } from "../api/client";
import { framesPerSecond, jointPath, type Read, type Span, splitPath } from "../api/messages";
import { revisionOf } from "../state/live";

export interface LayerRow {
  layer: Layer;
  depth: number;
  /** Among its siblings, from the bottom, and how many those are. */
  position: number;
  siblings: number;
  hasChildren: boolean;
  hasKeyedInfluence: boolean;
  strips: Strip[];
}

export interface Outline {
  block: DataBlock;
  rate: number;
  /** The whole frames that hold its motion. */
  span: Span;
  slots: Slot[];
  sets: ChannelSet[];
  /** From the top, each before its children. */
  rows: LayerRow[];
  /** The ids of the strips that have no name and play a cache. */
  cacheStrips: string[];
}

function rowsOf(layers: Layer[], strips: Strip[], keyed: Set<string>): LayerRow[] {
  const beneath = (parent: string, depth: number): LayerRow[] => {
    const siblings = layers.filter((layer) => layer.parent === parent);
    return siblings.toReversed().flatMap((layer) => {
      const own = strips.filter((strip) => strip.layer === layer.id);
      const children = [layer, ...own].flatMap(({ id }) => beneath(id, depth + 1));
      const place = { depth, position: siblings.indexOf(layer), siblings: siblings.length };
      const facts = { hasChildren: children.length > 0, hasKeyedInfluence: keyed.has(layer.id) };
      return [{ layer, strips: own, ...place, ...facts }, ...children];
    });
  };
  return beneath("", 0);
}

const areCaches = new Cache<boolean>(1000);

/** False too if the source cannot be read. */
async function playsCache({ content }: Strip): Promise<boolean> {
  const id = content.case === "animation" ? content.value.source?.dataBlock : undefined;
  if (!id) return false;
  const ask = async () => (await loadBlock(id, {})).info?.kind === MotionKind.CACHE;
  return areCaches.get(`${id} ${revisionOf(id)}`, ask).catch(() => false);
}

async function cacheStripsAmong(strips: Strip[]): Promise<string[]> {
  const unnamed = strips.filter(({ name }) => !name);
  const answers = await Promise.all(unnamed.map(playsCache));
  return unnamed.filter((_, index) => answers[index]).map(({ id }) => id);
}

type Parts = Pick<Outline, "slots" | "sets" | "rows" | "cacheStrips">;

const NO_PARTS: Parts = { slots: [], sets: [], rows: [], cacheStrips: [] };

async function partsOf(animation: string, read: Read): Promise<Parts> {
  const { listSlots, listLayers, listStrips, listChannels, listChannelSets } = api.animation;
  const channels = { animation, paths: ["layer.influence"] };
  const [slots, layers, strips, influences, sets] = await Promise.all([
    listAll(
      (pageToken) => listSlots({ animation, read, pageToken }),
      (page) => page.slots,
    ),
    listAll(
      (pageToken) => listLayers({ animation, read, pageToken }),
      (page) => page.layers,
    ),
    listAll(
      (pageToken) => listStrips({ animation, read, pageToken }),
      (page) => page.strips,
    ),
    listAll(
      (pageToken) => listChannels({ channels, read, pageToken }),
      (page) => page.channels,
    ),
    listAll(
      (pageToken) => listChannelSets({ animation, read, pageToken }),
      (page) => page.channelSets,
    ),
  ]);
  return {
    slots,
    sets,
    rows: rowsOf(layers, strips, new Set(influences.map(({ layer }) => layer))),
    cacheStrips: await cacheStripsAmong(strips),
  };
}

function timingOf({ data }: DataBlock): Pick<Outline, "rate" | "span"> {
  const animation = data.case === "animation" ? data.value : undefined;
  const scene = data.case === "scene" ? data.value : undefined;
  const range = animation?.keyRange ?? scene?.range;
  const span = { start: Math.floor(range?.start ?? 0), end: Math.ceil(range?.end ?? 0) };
  return { rate: framesPerSecond(animation?.rate ?? scene?.rate), span };
}

async function loadBlock(id: string, read: Read): Promise<DataBlock> {
  const { dataBlock } = await api.library.getDataBlock({ dataBlock: id, read });
  if (!dataBlock) throw new Error("The server sent no data-block.");
  return dataBlock;
}

export async function loadOutline(id: string, read: Read): Promise<Outline> {
  const block = await loadBlock(id, read);
  const parts = block.data.case === "animation" ? await partsOf(id, read) : NO_PARTS;
  return { block, ...timingOf(block), ...parts };
}

/** What the names of a slot's joints start with in a pose. */
export function prefixOf(slot: Slot, slots: Slot[]): string {
  if (slots.length === 1) return "";
  return slot.label.endsWith(":") ? slot.label : `${slot.label}:`;
}

/** Something that can be selected: a joint, or with none the slot itself. */
export interface Target {
  name: string;
  slot: Slot;
  joint: string;
}

export function targetNamed(name: string, slots: Slot[], joints: string[]): Target | undefined {
  const owners = slots.filter((slot) => slot.skeleton && name.startsWith(prefixOf(slot, slots)));
  const owner = owners.toSorted((a, b) => b.label.length - a.label.length)[0];
  if (owner && joints.includes(name)) {
    return { name, slot: owner, joint: name.slice(prefixOf(owner, slots).length) };
  }
  const slot = slots.find(({ label }) => label === name);
  return slot && { name, slot, joint: "" };
}

/** The name of the target that a slot's channel belongs to. */
export function ownerOf(path: string, slot: Slot, slots: Slot[]): string {
  const { joint } = splitPath(path);
  return joint ? prefixOf(slot, slots) + joint : slot.label;
}

export function pathOf({ joint }: Target, property: string): string {
  if (!joint) return property;
  return jointPath(joint) + (property.startsWith("[") ? "" : ".") + property;
}

export const ROTATION = "rotation_euler";

/**
 * A channel's property, without an index. However a rotation is stored, it is shown as Euler
 * angles.
 */
export function propertyOf(path: string): string {
  const property = splitPath(path).property.replace(/\[\d+\]$/, "");
  return /^rotation_(quaternion|axis_angle)$/.test(property) ? ROTATION : property;
}

export function propertyName(property: string): string {
  const known: Record<string, string> = {
    location: "Location",
    [ROTATION]: "Rotation",
    scale: "Scale",
  };
  return Object.hasOwn(known, property)
    ? (known[property] ?? "")
    : property.replace(/^\["(.*)"\]$/, "$1");
}

export const DEGREES = 180 / Math.PI;

/** What a stored number is multiplied by for show. */
export function unitOf(property: string): number {
  return property === ROTATION ? DEGREES : 1;
}

/** The path of one component. */
export function componentPath(path: string, index: number, width: number): string {
  return width > 1 ? `${path}[${index}]` : path;
}
