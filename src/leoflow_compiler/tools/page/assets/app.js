// The page's state: which chart is shown, what is selected, and what the search found.

class App {
  constructor(page) {
    this.page = page;
    this.parts = page.parts.map((data) => {
      const part = { name: data.name };
      part.map = new Chart(data.map, part);
      part.dags = data.dags.map((dag) => new Chart(dag, part));
      part.dagsById = new Map(part.dags.map((chart) => [chart.about.id, chart]));
      return part;
    });
    this.charts = this.parts.flatMap((part) => [part.map, ...part.dags]);
    this.dags = this.parts.flatMap((part) => part.dags);
    // A DAG whose change is in none of its nodes is a stop too.
    this.stops = this.dags.filter((chart) => chart.about.status).flatMap((chart) => {
      const nodes = chart.about.status === "changed" && chart.changed.length ? chart.changed : [null];
      return nodes.map((node) => ({ chart, node }));
    });
    this.viewport = new Viewport(byId("canvas"), byId("scene"));
    this.hits = [];
    this.selected = null;
  }

  start() {
    byId("summary").textContent = this.page.summary;
    byId("caveats").hidden = !this.page.caveats.length;
    byId("caveats").querySelector("pre").textContent = this.page.caveats.join("\n");
    byId("stepper").hidden = byId("legend").hidden = !this.stops.length;
    replaceContent(byId("legend"), Object.keys(SIGNS).map(statusBadge));
    defineArrows(byId("canvas").querySelector("defs"));
    const clicks = {
      next: () => this.stepChange(1),
      previous: () => this.stepChange(-1),
      "fold-all": () => this.setAllOpen(false),
      "open-all": () => this.setAllOpen(true),
      "zoom-in": () => this.viewport.zoom(1.25),
      "zoom-out": () => this.viewport.zoom(0.8),
      fit: () => this.viewport.fit(this.chart.size),
      canvas: (event) => event.target === byId("canvas") && !this.viewport.dragged && this.select(null),
    };
    for (const [id, click] of Object.entries(clicks)) byId(id).addEventListener("click", click);
    byId("search").addEventListener("input", () => this.search());
    document.addEventListener("keydown", (event) => onKey(this, event));
    showCharts(this);
    this.show(this.dags[0] ?? this.charts[0]);
  }

  show(chart) {
    this.chart = chart;
    byId("folding").hidden = !chart.groups.length;
    this.redraw();
    const first = chart.about.status !== "added" && chart.changed.length ? chart.changed[0] : firstNode(chart);
    this.viewport.open(chart.size, first && shownAs(first).box);
    this.select(null);
    markCurrent(this);
  }

  redraw() {
    draw(this.chart, byId("scene"), this);
    markFound(this.chart, this.hits);
  }

  select(node) {
    // The panel's buttons are about to be replaced, and the keyboard's place would go with them.
    if (byId("panel").contains(document.activeElement)) byId("canvas").focus();
    this.selected = node;
    markSelected(this.chart, node);
    showPanel(this);
  }

  goTo(node) {
    if (pathTo(node.parent).some((holder) => !holder.open)) {
      openAround(node);
      this.redraw();
    }
    this.select(node);
    this.viewport.reveal(node.box);
    byId("canvas").focus({ preventScroll: true });
  }

  goToHit({ chart, node }) {
    if (chart !== this.chart || !node) this.show(chart);
    if (node) this.goTo(node);
  }

  // The chart of a DAG on the map, if the page has it.
  chartOf(node) {
    return node.kind === "dag" ? this.chart.part.dagsById.get(node.id) : undefined;
  }

  activate(node) {
    if (this.chartOf(node)) return this.show(this.chartOf(node));
    if (node.kind !== "group") return;
    const before = node.box;
    node.open = !node.open;
    this.redraw();
    // The group's corner stays under the pointer.
    const scale = this.viewport.scale;
    this.viewport.pan((before.x - node.box.x) * scale, (before.y - node.box.y) * scale);
    this.select(node);
  }

  setAllOpen(open) {
    for (const group of this.chart.groups) group.open = open;
    this.show(this.chart);
  }

  stepChart(step) {
    this.show(this.charts.at((this.charts.indexOf(this.chart) + step) % this.charts.length));
  }

  stepChange(step) {
    if (!this.stops.length) return;
    const here = this.stops.findIndex((stop) => stop.chart === this.chart && stop.node === this.selected);
    const firstOfChart = Math.max(this.stops.findIndex((stop) => stop.chart === this.chart), 0);
    const next = here < 0 ? firstOfChart + Math.min(step, 0) : here + step;
    this.goToHit(this.stops.at(next % this.stops.length));
  }

  search() {
    const query = byId("search").value.trim();
    this.hits = search(this.charts, query);
    if (query) showHits(this);
    else showCharts(this);
    markFound(this.chart, this.hits);
  }
}

new App(JSON.parse(byId("data").textContent)).start();
