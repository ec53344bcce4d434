import { useSignal } from "@preact/signals";
import { Keyboard, LogOut, Redo2, Scale, Search, Undo2 } from "lucide-preact";
import { Role } from "pegbar/v1/access_pb";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { api } from "../api/client";
import { Colleagues } from "../clip/team";
import { redo, undo } from "../state/commits";
import { connection, pulse } from "../state/live";
import { useLoader } from "../state/loader";
import { authorName } from "../state/preferences";
import { go, href, hrefWith, parameter, path, setParameters } from "../state/route";
import { caller, identify, mayEditAny, signOut } from "../state/session";
import { Avatar, Button, Row, TextField } from "../ui/controls";
import { words } from "../ui/format";
import { dispatch, togglerOf, useShortcuts } from "../ui/input";
import { Menu, MenuItem } from "../ui/overlays";
import { Help } from "./help";

function SearchBox() {
  const field = useRef<HTMLInputElement>(null);
  useShortcuts({ "/": () => field.current?.select() });
  const type = ({ currentTarget }: JSX.TargetedEvent<HTMLInputElement>) => {
    if (path.value === "") setParameters({ q: currentTarget.value, select: [] });
    else go(href("", { q: currentTarget.value }));
  };
  const toGrid = () => {
    const grid = document.querySelector<HTMLElement>(".grid");
    grid?.focus();
    grid?.dispatchEvent(new KeyboardEvent("keydown", { key: "Home" }));
  };
  return (
    <search class="search-box">
      <Search size={15} />
      <input
        ref={field}
        type="search"
        aria-label="Search the library"
        placeholder="Search names, tags and descriptions"
        spellcheck={false}
        value={parameter("q")}
        onInput={type}
        onKeyDown={(event) =>
          event.isComposing || dispatch(event, { Enter: toGrid, ArrowDown: toGrid })
        }
      />
      <kbd>/</kbd>
    </search>
  );
}

function UndoButtons() {
  const stacks = useLoader(() => {
    pulse.value;
    caller.value;
    return () => api.history.getUndoState({});
  }, []).data.value;
  const [back, forward] = [() => void undo(), () => void redo()];
  useShortcuts({ "Ctrl+z": back, "Ctrl+Shift+z": forward, "Ctrl+y": forward });
  return (
    <div class="line tight">
      <Button
        icon={Undo2}
        look="quiet"
        label="Undo"
        hint={`Undo ${stacks?.undo?.message ?? ""}`}
        disabled={!stacks?.undo}
        onClick={back}
      />
      <Button
        icon={Redo2}
        look="quiet"
        label="Redo"
        hint={`Redo ${stacks?.redo?.message ?? ""}`}
        disabled={!stacks?.redo}
        onClick={forward}
      />
    </div>
  );
}

function Account({ onHelp }: { onHelp: () => void }) {
  const { user = "", grants = [], token } = caller.value ?? {};
  const rename = (name: string) => {
    authorName.value = name.trim();
    return identify().catch(() => {
      authorName.value = "";
    });
  };
  const roles = grants.map(
    ({ role, library }) => `${words(Role[role])} of ${library || "all libraries"}`,
  );
  return (
    <Menu
      label={`Account: ${user}`}
      look="quiet"
      face={[
        <Avatar key="face" user={user} />,
        <span key="name" class="clipped account-name">
          {user}
        </span>,
      ]}
    >
      <p class="menu-note">
        {token
          ? roles.join(". ")
          : "This server has no tokens. Your name signs your changes, and keeps your undo apart from others'"}
        .
      </p>
      {!token && (
        <Row name="Your name">
          <TextField
            label="Your name"
            placeholder={user}
            value={authorName.value}
            onCommit={rename}
          />
        </Row>
      )}
      <MenuItem icon={Keyboard} onClick={onHelp}>
        Keyboard shortcuts <kbd>?</kbd>
      </MenuItem>
      <a class="menu-item" href="licences.txt" target="_blank" rel="noopener">
        <Scale size={15} /> Licences
      </a>
      {token && (
        <MenuItem icon={LogOut} onClick={signOut}>
          Sign out
        </MenuItem>
      )}
    </Menu>
  );
}

/** `clip` is the id of the one that is open, if any. */
export function TopBar({ clip }: { clip: string | undefined }) {
  const showsHelp = useSignal(false);
  const toggleHelp = togglerOf(showsHelp);
  useShortcuts({ "?": toggleHelp });
  // The way back from a clip leads to the search that found it.
  const lastSearch = useRef(href(""));
  const here = path.value === "" ? hrefWith({}) : undefined;
  useLayoutEffect(() => {
    if (here) lastSearch.current = here;
  }, [here]);
  const isLive = connection.value === "live";
  return (
    <header class="top-bar">
      <a class="brand" href={here ? href("") : lastSearch.current} title="The library">
        <i class="logo" /> Pegbar
      </a>
      <SearchBox />
      <div class="line top-bar-end">
        {mayEditAny() ? <UndoButtons /> : <span class="badge unpublished">Reader</span>}
        <Colleagues id={clip} />
        <span class={`connection ${isLive ? "live" : ""}`}>{isLive ? "Live" : "Offline"}</span>
        <Account onHelp={toggleHelp} />
      </div>
      {showsHelp.value && <Help onClose={toggleHelp} />}
    </header>
  );
}
