// A video edit's film: the source beside the candidate, with the places of each frame drawn over both.

import { clamp } from "./clamp.js";
import { all, el, replace } from "./dom.js";
import { loadBlob } from "./loading.js";
import { checkbox, choice, iconButton } from "./widgets.js";
import { whole } from "./wording.js";

const SPEEDS = ["1", "0.5", "0.25"].map((rate) => [rate, `×${rate}`]);
const LABELLED_PLACES = 6; // more labels would hide the picture

/** @param {Data.Film} film @param {number} frame @param {boolean} labelled */
function placesOn({ tracks, size }, frame, labelled) {
  return tracks.flatMap(({ path, last, label, status }, rank) => {
    const box = frame <= last && path.findLast((point) => point.frame <= frame)?.bbox;
    if (!box) return [];
    const [left, top, right, bottom] = box.map((edge, side) => (100 * edge) / size[side % 2]);
    const style = { left: `${left}%`, top: `${top}%`, width: `${right - left}%`, height: `${bottom - top}%` };
    const text = labelled && rank < LABELLED_PLACES && el(top < 8 ? "b.inside" : "b", label);
    return el(`i.${status}`, { style }, text);
  });
}

export class Player {
  /** @type {Data.Film | undefined} */
  film;
  frame = 0;
  reel = -1;
  playing = false;
  marked = true;
  /** @type {Promise<unknown>} */
  loading = Promise.resolve();
  video = el("video", { muted: "", playsinline: "", "aria-label": "The source beside the candidate" });
  halves = [el("div.half"), el("div.half")];
  label = el("b");
  problem = el("p.message");
  button = el("button.play", { onclick: () => this.toggle() }, "Play");
  legend = el("span.quiet");

  /**
   * `onRest` hears of the frame at which it stops or steps, and `onPass` of each that goes by as it plays.
   * @param {(frame: number) => unknown} onRest
   * @param {(frame: number) => unknown} onPass
   */
  constructor(onRest, onPass) {
    this.onRest = onRest;
    this.onPass = onPass;
    const { video } = this;
    video.muted = true;
    video.onended = () => this.nextReel();
    const speed = choice("Speed", SPEEDS, "1", (rate) => {
      video.playbackRate = video.defaultPlaybackRate = Number(rate);
    });
    const screen = el("div.screen", { tabindex: 0, onclick: () => this.toggle() }, video, this.halves);
    screen.onkeydown = (event) => this.key(event);
    const marks = checkbox("Places", true, (on) => {
      this.marked = on;
      this.draw();
    });
    const controls = el(
      "div.stepping",
      this.button,
      iconButton("left", "One frame back", () => this.step(-1)),
      iconButton("right", "One frame on", () => this.step(1)),
      this.label,
      el("span.spacer"),
      this.legend,
      marks,
      speed,
    );
    const names = el("div.names.quiet", el("span", "source"), el("span", "candidate"));
    this.node = el(
      "section.player.card",
      { "aria-label": "Player", hidden: "" },
      names,
      screen,
      this.problem,
      controls,
    );
  }

  /** @param {Data.Film | undefined} film @param {number} frame */
  show(film, frame) {
    if (film === this.film && frame === this.frame) return;
    if (film !== this.film) this.reel = -1;
    this.film = film;
    this.node.hidden = !film;
    this.stop();
    if (!film) return;
    this.node.style.setProperty("--shape", `${(2 * film.size[0]) / film.size[1]}`);
    this.legend.textContent = film.masked ? "A reduced copy. The blue line is the mask." : "A reduced copy.";
    this.go(frame);
  }

  /** One load at a time, each of whichever frame is wanted by then. @param {number} frame */
  go(frame) {
    this.frame = frame;
    this.draw();
    this.node.ariaBusy = "true";
    const load = this.loading
      .then(() => this.load())
      .catch((error) => replace(this.problem, `The film cannot be played: ${error.message}`))
      .then(() => {
        if (this.loading === load) this.node.ariaBusy = "false";
      });
    this.loading = load;
    return load;
  }

  async load() {
    const { film, video, frame } = this;
    if (!film) return;
    /** @param {string} name */
    const event = (name) =>
      new Promise((resolve, reject) => {
        video.addEventListener(name, resolve, { once: true });
        video.onerror = () => reject(new Error(video.error?.message || "this browser does not decode WebM"));
      });
    const reel = Math.floor((frame - 1) / film.reel_frames);
    if (reel !== this.reel) {
      const address = URL.createObjectURL(await loadBlob(film.reels[reel], "video/webm"));
      URL.revokeObjectURL(video.src);
      video.src = address;
      await event("loadeddata");
      this.reel = film === this.film ? reel : -1;
    }
    video.currentTime = (((frame - 1) % film.reel_frames) + 0.5) / film.rate;
    await event("seeked");
  }

  draw() {
    const { film, frame } = this;
    if (!film) return;
    this.label.textContent = `Frame ${whole(frame)} · ${((frame - 1) / film.rate).toFixed(2)} s`;
    for (const [side, half] of this.halves.entries()) replace(half, this.marked && placesOn(film, frame, side === 1));
  }

  async toggle() {
    if (this.playing) return this.step(0);
    this.playing = true;
    this.button.textContent = "Pause";
    await this.playFrom(this.frame === this.film?.frames ? 1 : this.frame);
    const follow = () => {
      const { film, video } = this;
      if (!this.node.isConnected) this.stop();
      if (!(film && this.playing)) return;
      if (!video.paused) {
        const within = Math.min(Math.floor(video.currentTime * film.rate), film.reel_frames - 1);
        this.frame = Math.min(this.reel * film.reel_frames + within + 1, film.frames);
        this.draw();
        this.onPass(this.frame);
      }
      requestAnimationFrame(follow);
    };
    follow();
  }

  /** @param {number} frame */
  async playFrom(frame) {
    await this.go(frame);
    // A pause that comes before it has started rejects it, and is no fault.
    if (this.playing) await this.video.play().catch(() => {});
  }

  nextReel() {
    const { film, reel } = this;
    if (!(film && this.playing)) return;
    if (reel + 1 < film.reels.length) this.playFrom((reel + 1) * film.reel_frames + 1);
    else this.step(film.frames);
  }

  stop() {
    this.playing = false;
    this.button.textContent = "Play";
    this.video.pause();
  }

  /** @param {number} frames */
  step(frames) {
    this.stop();
    this.go(clamp(this.frame + frames, 1, this.film?.frames ?? 1));
    this.onRest(this.frame);
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.altKey || event.metaKey || !(step || event.key === " ")) return;
    event.preventDefault();
    if (step) this.step(step);
    else this.toggle();
  }
}

/** While the film plays, the timeline is not built again: only its cursors move. @param {Element} timeline @param {number} share */
export function moveCursors(timeline, share) {
  for (const cursor of all(timeline, ".cursor")) cursor.style.left = `${100 * share}%`;
}
