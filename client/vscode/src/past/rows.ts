// A tree of rows that open positions. It asks for a row's children, or for a page, only when a person does.

import * as vscode from "vscode";

import { command } from "../commands";
import { plain, sentence } from "../words";

/** It leaves room for a description. */
const LONGEST_LABEL = 48;
const LONGEST_TEXT = 200;
const ENOUGH_ROWS = 20;

export interface Row {
  label: string;
  description?: string;
  /** More lines for its tooltip. */
  details?: (string | null)[];
  icon?: string;
  colour?: string;
  /** The position that a click opens. */
  at?: string;
  children?: Rows;
  isExpanded?: boolean;
}

interface Page {
  rows: Row[];
  notice?: string | null;
  more?: Rows;
}

export type Rows = () => Promise<Page>;

export function remark(label: string, icon = "info"): Row {
  return { label, icon };
}

/** A row, with what has been read below it. */
interface Node {
  row: Row;
  below?: Promise<Node[]>;
  /** Its place, if it stands for the next page. */
  rest?: { parent: Node; more: Rows };
}

export class RowTree implements vscode.TreeDataProvider<Node>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<Node | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly view: vscode.TreeView<Node>;
  private readonly paging: vscode.Disposable;
  private root?: Node;
  session?: vscode.DebugSession;

  constructor(private readonly name: string) {
    this.view = vscode.window.createTreeView(`stillframe.${name}`, { treeDataProvider: this });
    this.paging = command(`${name}.more`, this.turnPage.bind(this));
  }

  show(session?: vscode.DebugSession, children?: Rows): void {
    [this.session, this.root] = [session, { row: { label: "", children } }];
    this.view.message = undefined;
    this.changed.fire(undefined);
  }

  getChildren(node = this.root): Promise<Node[]> | undefined {
    return node?.row.children && (node.below ??= this.read(node, node.row.children));
  }

  getTreeItem(node: Node): vscode.TreeItem {
    const { label, description = "", details = [], icon, colour, at, children, isExpanded } = node.row;
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const open = at ? { title: "Go There", command: "stillframe.goto", arguments: [this.session, at] } : undefined;
    return Object.assign(new vscode.TreeItem(plain(label, description ? LONGEST_LABEL : LONGEST_TEXT)), {
      description: plain(description, LONGEST_TEXT),
      tooltip: [label, description, ...details].flatMap((line) => (line ? plain(line) : [])).join("\n"),
      iconPath: icon ? new vscode.ThemeIcon(icon, colour ? new vscode.ThemeColor(colour) : undefined) : undefined,
      collapsibleState: children ? (isExpanded ? Expanded : Collapsed) : None,
      command: node.rest ? { title: "More", command: `stillframe.${this.name}.more`, arguments: [node] } : open,
    });
  }

  dispose(): void {
    vscode.Disposable.from(this.paging, this.view, this.changed).dispose();
  }

  /** Adds a page to the nodes that are known. A list that is still short goes on by itself, while the tree shows it. */
  private async read(parent: Node, source: Rows, known: Node[] = []): Promise<Node[]> {
    const { root } = this;
    const { rows, notice, more } = await source().catch((failure: unknown): Page => ({
      rows: [],
      notice: sentence(failure),
    }));
    const nodes: Node[] = [...known, ...rows.map((row) => ({ row }))];
    // A message wraps, as a row does not.
    if (notice && parent === this.root) {
      this.view.message = plain(notice);
    } else if (notice && !more) {
      nodes.push({ row: remark(notice) });
    }
    if (!more || root !== this.root) {
      return nodes.length > 0 || parent === root ? nodes : [{ row: remark("Nothing below this") }];
    }
    const isShort = nodes.length < ENOUGH_ROWS;
    const row = isShort ? remark("Reading on…", "loading~spin") : remark("Show more", "ellipsis");
    const last = { row, rest: { parent, more } };
    if (isShort) {
      setTimeout(() => root === this.root && void this.turnPage(last));
    }
    return [...nodes, last];
  }

  private async turnPage(node: Node): Promise<void> {
    const { rest } = node;
    if (rest) {
      const { parent, more } = rest;
      node.rest = undefined;
      const nodes = await this.read(parent, more, (await parent.below)?.slice(0, -1));
      parent.below = Promise.resolve(nodes);
      this.changed.fire(parent === this.root ? undefined : parent);
    }
  }
}
