import { Clapperboard, Pause, Play, SearchX, X } from "lucide-preact";
import type { SearchResponse, SearchResult } from "pegbar/v1/search_service_pb";
import { trash } from "../panels/actions";
import { cardWidth, previewsPlay } from "../state/preferences";
import { clipHref, go, parameter, parameterList, setParameters } from "../state/route";
import { mayEdit } from "../state/session";
import { Button, Select } from "../ui/controls";
import { count } from "../ui/format";
import { togglerOf } from "../ui/input";
import { Empty, Loaded } from "../ui/states";
import { Details } from "./details";
import { filedOf, Grid, idOf } from "./grid";
import { destination, ImportButton } from "./imports";
import { conditionsInAddress, FILTERS, ORDERS, useSearch } from "./search";
import { filterText, Sidebar } from "./sidebar";

function ActiveFilters() {
  return FILTERS.flatMap((name) =>
    parameterList(name).map((value, _, all) => (
      <span key={`${name} ${value}`} class="chip">
        <span class="clipped">{filterText(name, value)}</span>
        <Button
          icon={X}
          look="quiet"
          label={`Stop filtering by ${filterText(name, value)}`}
          onClick={() => setParameters({ [name]: all.filter((other) => other !== value) })}
        />
      </span>
    )),
  );
}

function Toolbar({ reply }: { reply: SearchResponse | undefined }) {
  const place = [parameter("library"), ...parameter("catalogue").split("/")].filter(Boolean);
  const guesses = reply?.corrections.flatMap(({ takenFor }) => takenFor.slice(0, 2)) ?? [];
  const togglePlay = togglerOf(previewsPlay);
  return (
    <div class="toolbar">
      <h1 class="clipped">{place.join(" / ") || "All clips"}</h1>
      <span class="dim unbroken" role="status">
        {reply && count(reply.totalCount, "clip")}
        {guesses.length > 0 && ` for “${guesses.join("”, “")}”`}
      </span>
      <div class="chips grow">
        <ActiveFilters />
      </div>
      <input
        type="range"
        class="size-slider"
        aria-label="Size of the previews"
        title="Size of the previews"
        min={140}
        max={360}
        step={20}
        value={cardWidth.value}
        onInput={(event) => {
          cardWidth.value = event.currentTarget.valueAsNumber;
        }}
      />
      <Button
        icon={previewsPlay.value ? Pause : Play}
        label={previewsPlay.value ? "Pause the previews" : "Play the previews"}
        onClick={togglePlay}
      />
      <Select
        label="Sort by"
        value={parameter("sort")}
        choices={Object.entries(ORDERS).map(([value, { text }]) => [value, text])}
        onChange={(sort) => setParameters({ sort })}
      />
      <ImportButton />
    </div>
  );
}

function Nothing() {
  const narrowing = ["q", "catalogue", ...FILTERS];
  if (narrowing.some(parameter)) {
    const clear = () => setParameters(Object.fromEntries(narrowing.map((name) => [name, ""])));
    return (
      <Empty icon={SearchX} title="No clips match">
        <p>Try fewer words or filters.</p>
        <Button onClick={clear}>Clear the search</Button>
      </Empty>
    );
  }
  return (
    <Empty icon={Clapperboard} title="No clips here yet">
      {mayEdit(destination().library) ? (
        <p>
          Drop BVH, glTF or GLB files anywhere on this page, or run <code>pegbar demo</code> for a
          few to try.
        </p>
      ) : (
        <p>Clips appear here as soon as someone adds them.</p>
      )}
    </Empty>
  );
}

export function LibraryPage() {
  const search = useSearch(conditionsInAddress);
  const reply = search.found.data.value?.reply;
  const selection = parameterList("select");
  const selected = reply?.results.filter((result) => selection.includes(idOf(result))) ?? [];
  const select = (ids: string[]) => setParameters({ select: ids });
  const open = (result: SearchResult) => go(clipHref(idOf(result)));
  const keys = { Escape: () => select([]), Delete: () => void trash(selected.map(filedOf)) };
  return (
    <div class="library-page">
      <Sidebar reply={reply} />
      <main class="results">
        <Toolbar reply={reply} />
        <div class="results-body">
          <div class="results-grid">
            <Loaded from={search.found}>
              {(found) =>
                found.reply.results.length === 0 ? (
                  <Nothing />
                ) : (
                  <Grid
                    found={found}
                    metrics={{ card: cardWidth.value, gap: 14, caption: 48 }}
                    selection={selection}
                    onSelect={select}
                    onOpen={open}
                    onNearEnd={() => search.more()}
                    keys={keys}
                  />
                )
              }
            </Loaded>
          </div>
          {reply && reply.results.length > 0 && <Details selected={selected} />}
        </div>
      </main>
    </div>
  );
}
