// Pan and zoom, by pointer, wheel and command.

const MARGIN = 28;
// Text can be read from this scale up.
const READABLE = 0.6;
const FAR = 0.3;

class Viewport {
  constructor(canvas, scene) {
    Object.assign(this, { canvas, scene, x: 0, y: 0, scale: 1 });
    canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => {
      this.grip = { x: event.clientX - this.x, y: event.clientY - this.y };
      this.dragged = false;
    });
    canvas.addEventListener("pointermove", (event) => this.onMove(event));
    window.addEventListener("pointerup", () => (this.grip = null));
  }

  onMove(event) {
    if (!this.grip || !event.isPrimary) return;
    const [dx, dy] = [event.clientX - this.grip.x - this.x, event.clientY - this.grip.y - this.y];
    // A hand that shakes a little is still clicking.
    if (!this.dragged && Math.hypot(dx, dy) < 4) return;
    this.dragged = true;
    this.canvas.setPointerCapture(event.pointerId);
    this.pan(dx, dy);
  }

  // A pinch on a touchpad arrives as a wheel with Ctrl.
  onWheel(event) {
    event.preventDefault();
    const unit = event.deltaMode ? 16 : 1;
    if (!event.ctrlKey && !event.metaKey) return this.pan(-event.deltaX * unit, -event.deltaY * unit);
    const frame = this.canvas.getBoundingClientRect();
    const step = Math.max(-30, Math.min(event.deltaY * unit, 30));
    this.zoom(Math.exp(-step / 100), event.clientX - frame.x, event.clientY - frame.y);
  }

  get width() {
    return this.canvas.clientWidth;
  }

  get height() {
    return this.canvas.clientHeight;
  }

  pan(dx, dy) {
    this.x += dx;
    this.y += dy;
    this.scene.setAttribute("transform", `translate(${this.x} ${this.y}) scale(${this.scale})`);
    this.canvas.classList.toggle("far", this.scale < FAR);
  }

  zoom(factor, x = this.width / 2, y = this.height / 2) {
    const scale = Math.max(0.001, Math.min(this.scale * factor, 3));
    const kept = 1 - scale / this.scale;
    this.scale = scale;
    this.pan((x - this.x) * kept, (y - this.y) * kept);
  }

  fit(size) {
    const room = [(this.width - 2 * MARGIN) / size.width, (this.height - 4 * MARGIN) / size.height];
    this.scale = Math.max(Math.min(...room, 1.1), 0.001);
    this.centre({ x: 0, y: 0, ...size });
  }

  // All of a chart if it can then be read, or else the part around `box`, with no more blank than needed.
  open(size, box) {
    this.fit(size);
    if (this.scale >= READABLE || !box) return;
    this.scale = 0.8;
    this.centre(box);
    this.pan(
      shiftToFill(this.x, size.width * this.scale, this.width, MARGIN),
      shiftToFill(this.y, size.height * this.scale, this.height, 2 * MARGIN),
    );
  }

  centre(box) {
    this.x = this.width / 2 - (box.x + box.width / 2) * this.scale;
    this.y = this.height / 2 - (box.y + box.height / 2) * this.scale;
    this.pan(0, 0);
  }

  // Moves only if the box is out of sight or too small to read.
  reveal(box) {
    const corner = { ...box, width: Math.min(box.width, 300), height: Math.min(box.height, 200) };
    const [left, top] = [this.x + corner.x * this.scale, this.y + corner.y * this.scale];
    const [right, bottom] = [left + corner.width * this.scale, top + corner.height * this.scale];
    const inSight = left > 0 && top > 2 * MARGIN && right < this.width && bottom < this.height;
    if (inSight && this.scale >= READABLE) return;
    if (this.scale < READABLE) this.scale = 0.9;
    this.centre(corner);
  }
}

function shiftToFill(start, length, room, margin) {
  if (length < room - 2 * margin) return (room - length) / 2 - start;
  return Math.max(Math.min(start, margin), room - margin - length) - start;
}
