// The edits that the mixing board makes.
import { DataBlockType, MotionKind } from "pegbar/v1/data_block_pb";
import { type Layer, MixMode } from "pegbar/v1/layer_pb";
import type { SearchResult } from "pegbar/v1/search_service_pb";
import type { Strip } from "pegbar/v1/strip_pb";
import { newId } from "../api/client";
import { type Edit, type EditOf, edit, maskOf, type Plain } from "../api/messages";
import { setParameters } from "../state/route";
import { freeName } from "../ui/format";
import type { Editor } from "./editor";

export type LayerValues = Plain<NonNullable<EditOf<"updateLayer">["values"]>>;
export type StripValues = Plain<NonNullable<EditOf<"updateStrip">["values"]>>;

export function layerEdit({ id: animation }: Editor, layer: Layer, values: LayerValues): Edit {
  return edit("updateLayer", { animation, layer: layer.id, values, updateMask: maskOf(values) });
}

export function stripEdit(
  { id: animation }: Editor,
  strip: Strip,
  values: StripValues,
  fit = false,
): Edit {
  return edit("updateStrip", {
    animation,
    strip: strip.id,
    values,
    updateMask: maskOf(values),
    fit,
  });
}

const STRIP_KINDS = {
  keyframe: "Keys",
  animation: "Clip",
  reference: "Instance",
  meta: "Meta strip",
};

/** Its own name, or else what kind of strip it is. */
export function stripName(editor: Editor, { id, name, content }: Strip): string {
  if (name) return name;
  const isCache = editor.outline.data.value?.cacheStrips.includes(id);
  return isCache ? "Cache" : STRIP_KINDS[content.case ?? "keyframe"];
}

function newLayer(editor: Editor, wanted: string, mixMode: MixMode) {
  const name = freeName(
    wanted,
    editor.rows.peek().map(({ layer }) => layer.name),
  );
  const layer = { id: newId(), name, mixMode };
  return { ...layer, create: edit("createLayer", { animation: editor.id, layer }) };
}

/** An empty layer on top, for corrections. */
export async function addLayer(editor: Editor): Promise<void> {
  const isFirst = editor.rows.peek().length === 0;
  const { id, name, create } = newLayer(
    editor,
    "Layer",
    isFirst ? MixMode.REPLACE : MixMode.COMBINE,
  );
  if (await editor.change(`Add the layer ${name}`, create)) setParameters({ layer: id, strip: "" });
}

/**
 * Plays a clip from that frame on, in that layer or else in a new one on top. A pose or snippet is
 * keyed there instead.
 */
export async function addClip(
  editor: Editor,
  { dataBlock, info }: SearchResult,
  start: number,
  into?: Layer,
): Promise<void> {
  if (dataBlock?.type !== DataBlockType.ANIMATION) return;
  const made = into ? undefined : newLayer(editor, dataBlock.name, MixMode.REPLACE);
  const layer = into?.id ?? made?.id;
  const first = made ? [made.create] : [];
  if (info?.kind === MotionKind.POSE || info?.kind === MotionKind.SNIPPET) {
    const apply = edit("applyPose", {
      pose: { dataBlock: dataBlock.id },
      channels: { animation: editor.id, layer },
      frame: start,
    });
    if (await editor.change(`Apply ${dataBlock.name} on frame ${start}`, ...first, apply)) {
      setParameters({ layer, strip: "" });
    }
    return;
  }
  const taken = editor.rows.peek().flatMap(({ strips }) => strips.map(({ name }) => name));
  const content = { case: "animation" as const, value: { source: { dataBlock: dataBlock.id } } };
  const strip = { id: newId(), layer, name: freeName(dataBlock.name, taken), start, content };
  const create = edit("createStrip", { animation: editor.id, strip, fit: true });
  const message = `Add ${dataBlock.name} ${into ? `to ${into.name}` : "as a layer"}`;
  if (await editor.change(message, ...first, create)) setParameters({ layer, strip: strip.id });
}

export function deleteStrip(editor: Editor, strip: Strip): Promise<boolean> {
  return editor.change(
    `Delete the strip ${stripName(editor, strip)}`,
    edit("deleteStrip", { animation: editor.id, strip: strip.id }),
  );
}
