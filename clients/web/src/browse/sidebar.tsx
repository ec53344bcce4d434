// Libraries, the catalogue tree and the facets.

import { useSignal } from "@preact/signals";
import {
  ChevronDown,
  ChevronRight,
  Folder,
  History,
  LayoutGrid,
  Library,
  Link2,
  type LucideIcon,
  Trash2,
} from "lucide-preact";
import { Facet, type FacetValue, type SearchResponse } from "pegbar/v1/search_service_pb";
import type { ComponentChildren } from "preact";
import { api, listAll } from "../api/client";
import { fileUnder } from "../panels/actions";
import { pulse } from "../state/live";
import { useLoader } from "../state/loader";
import {
  href,
  hrefWith,
  type Parameters,
  parameter,
  parameterList,
  path,
  setParameters,
} from "../state/route";
import { Button, Check, Section } from "../ui/controls";
import { decimal, words } from "../ui/format";
import { togglerOf } from "../ui/input";
import { carried, filedOf } from "./grid";
import { LENGTHS } from "./search";

const FEW = 6;

type Counted = Pick<FacetValue, "value"> & { count?: bigint };

function valuesOf(reply: SearchResponse | undefined, facet: Facet): FacetValue[] {
  return reply?.facets.find((counts) => counts.facet === facet)?.values ?? [];
}

/** The grid with these changes. Other pages have no search to keep. */
function gridHref(changes: Parameters): string {
  return path.value === "" ? hrefWith({ ...changes, select: undefined }) : href("", changes);
}

interface PlaceProps {
  icon: LucideIcon;
  to: string;
  isCurrent: boolean;
  count?: bigint;
  children: ComponentChildren;
}

function Place({ icon: Icon, to, isCurrent, count, children }: PlaceProps) {
  return (
    <a class="place" href={to} aria-current={isCurrent ? "true" : undefined}>
      <Icon size={15} />
      <span class="grow clipped">{children}</span>
      {count !== undefined && <span class="tally">{count.toLocaleString("en")}</span>}
    </a>
  );
}

function Libraries({ counts }: { counts: FacetValue[] | undefined }) {
  const libraries = useLoader(() => {
    pulse.value;
    return () =>
      listAll(
        (pageToken) => api.library.listLibraries({ pageToken }),
        (page) => page.libraries,
      );
  }, []);
  const chosen = path.value === "" ? parameter("library") : undefined;
  const to = (library?: string) => gridHref({ library, catalogue: undefined });
  const total = counts?.reduce((sum, { count }) => sum + count, 0n);
  return (
    <Section title="Libraries">
      <Place icon={LayoutGrid} to={to()} isCurrent={chosen === ""} count={total}>
        All clips
      </Place>
      {libraries.data.value?.map(({ name, absent }) => (
        <Place
          key={name}
          icon={Library}
          to={to(name)}
          isCurrent={chosen === name}
          count={counts && (counts.find(({ value }) => value === name)?.count ?? 0n)}
        >
          {absent ? `${name} (absent)` : name}
        </Place>
      ))}
    </Section>
  );
}

function childrenOf(parent: string, all: FacetValue[]): FacetValue[] {
  const parentOf = ({ value }: FacetValue) => value.slice(0, Math.max(value.lastIndexOf("/"), 0));
  return all
    .filter((each) => each.value && parentOf(each).toLowerCase() === parent.toLowerCase())
    .sort((a, b) => a.value.localeCompare(b.value, undefined, { numeric: true }));
}

function Branch({ own, all }: { own: FacetValue; all: FacetValue[] }) {
  const chosen = parameter("catalogue");
  const unfolded = useSignal<boolean | undefined>(undefined);
  const isOver = useSignal(false);
  const children = childrenOf(own.value, all);
  const isOpen = unfolded.value ?? (`${chosen}/`.startsWith(`${own.value}/`) || all.length <= 12);
  const name = own.value.split("/").at(-1);
  const hover = (over: boolean) => (event: DragEvent) => {
    isOver.value = over && carried.value.length > 0;
    if (isOver.value) event.preventDefault();
  };
  const drop = () => {
    isOver.value = false;
    if (carried.value.length > 0) void fileUnder(carried.value.map(filedOf), own.value);
  };
  const fold = () => {
    unfolded.value = !isOpen;
  };
  return (
    <li>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the details' catalogue field does the same. */}
      <div
        class={`branch ${isOver.value ? "receiving" : ""}`}
        onDragOver={hover(true)}
        onDragLeave={hover(false)}
        onDrop={drop}
      >
        {children.length > 0 && (
          <Button
            icon={isOpen ? ChevronDown : ChevronRight}
            look="quiet twist"
            label={`${isOpen ? "Fold" : "Unfold"} ${name}`}
            onClick={fold}
          />
        )}
        <Place
          icon={Folder}
          to={gridHref({ catalogue: chosen === own.value ? undefined : own.value })}
          isCurrent={chosen === own.value}
          count={own.count}
        >
          {name}
        </Place>
      </div>
      {isOpen && children.length > 0 && <Tree level={children} all={all} />}
    </li>
  );
}

function Tree({ level, all }: { level: FacetValue[]; all: FacetValue[] }) {
  return (
    <ul class="tree">
      {level.map((each) => (
        <Branch key={each.value} own={each} all={all} />
      ))}
    </ul>
  );
}

/** How a filter's value reads. */
export function filterText(name: string, value: string): string {
  const [frames = 0, seconds = 1] = value.split("/").map(Number);
  if (name === "rate") return `${decimal(frames / seconds)} fps`;
  if (name === "length") return LENGTHS[value]?.text ?? value;
  if (name === "fits") return "Same skeleton";
  if (name === "status" && value === "work_in_progress") return "In progress";
  return name === "status" || name === "kind" ? words(value) : value;
}

function Filter({ title, name, values }: { title: string; name: string; values: Counted[] }) {
  const showsAll = useSignal(false);
  const chosen = parameterList(name);
  const lost = chosen.filter((value) => !values.some((each) => each.value === value));
  const all = [
    ...lost.map((value) => ({ value, count: 0n })),
    ...values.filter(({ value }) => value),
  ];
  if (all.length < (name === "tag" || chosen.length > 0 ? 1 : 2)) return null;
  const shown = all.filter(
    ({ value }, index) => showsAll.value || index < FEW || chosen.includes(value),
  );
  const choose = (value: string) => (isOn: boolean) => {
    const others = name === "length" ? [] : chosen.filter((other) => other !== value);
    setParameters({ [name]: isOn ? [...others, value] : others });
  };
  const toggleAll = togglerOf(showsAll);
  return (
    <Section title={title}>
      {shown.map(({ value, count }) => (
        <Check key={value} checked={chosen.includes(value)} onChange={choose(value)}>
          <span class="grow clipped">{filterText(name, value)}</span>
          {count !== undefined && <span class="tally">{count.toLocaleString("en")}</span>}
        </Check>
      ))}
      {all.length > FEW && (
        <Button look="link" onClick={toggleAll}>
          {showsAll.value ? "Show fewer" : `Show all ${all.length}`}
        </Button>
      )}
    </Section>
  );
}

/** Without a search, it has only the places. */
export function Sidebar({ reply }: { reply?: SearchResponse }) {
  const catalogues = valuesOf(reply, Facet.CATALOGUE);
  const page = (name: string) => ({ to: href(name), isCurrent: path.value === name });
  return (
    <nav class="sidebar" aria-label="Libraries and filters">
      <div class="scrolling grow">
        <Libraries counts={reply && valuesOf(reply, Facet.LIBRARY)} />
        {catalogues.some(({ value }) => value) && (
          <Section title="Catalogues">
            <Tree level={childrenOf("", catalogues)} all={catalogues} />
          </Section>
        )}
        <Filter title="Status" name="status" values={valuesOf(reply, Facet.STATUS)} />
        <Filter title="Tags" name="tag" values={valuesOf(reply, Facet.TAG)} />
        <Filter title="Kind" name="kind" values={valuesOf(reply, Facet.KIND)} />
        <Filter title="Author" name="author" values={valuesOf(reply, Facet.AUTHOR)} />
        <Filter title="Frame rate" name="rate" values={valuesOf(reply, Facet.RATE)} />
        {reply && (reply.totalCount > 0n || parameter("length")) && (
          <Filter
            title="Length"
            name="length"
            values={Object.keys(LENGTHS).map((value) => ({ value }))}
          />
        )}
      </div>
      <div class="sidebar-foot">
        <Place icon={History} {...page("activity")}>
          Activity
        </Place>
        <Place icon={Link2} {...page("outdated")}>
          Outdated links
        </Place>
        <Place icon={Trash2} {...page("trash")}>
          Trash
        </Place>
      </div>
    </nav>
  );
}
