"""Take video.jpg again: python -m docs.images.video"""

from .screenshots import DATA, report_of, save

MOUTH = "--box 460,400,760,570 --contract drift --sound replaced --max-lost-frames 273"

with report_of(f"check source.mp4 candidate.mp4 {MOUTH}", folder=DATA / "video-edits/wav2lip_mona", height=616) as page:
    page.wait_for_selector(".viewer[aria-busy=false]")
    page.wait_for_function(
        "[...document.querySelectorAll('video')].every(film => film.readyState > 1 && !film.seeking)"
    )
    save(page, "video.jpg")
