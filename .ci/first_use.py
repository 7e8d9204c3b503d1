"""What a new user does, in an empty folder: a folder, a clip and the README's examples."""

import json
import re
import subprocess
import sys
from pathlib import Path

import av
from PIL import Image


def shell(lines: str) -> str:
    return subprocess.check_output(["bash", "-euo", "pipefail", "-c", lines], text=True)


def expect(command: str, count: int) -> None:
    """`count` records, each with most of the sample's 15 words."""
    words = [len(json.loads(line)["words"]) for line in shell(command).splitlines()]
    print(f"  {command}: {words}")
    if len(words) != count or min(words) < 12:
        sys.exit(f"expected {count} records of at least 12 words")


shell("scenetext sample -o folder && rm folder/*.txt")
picture = Image.open("folder/signs.jpg").convert("RGB").resize((640, 480))
frames = [picture.rotate(0, translate=(step, 0)) for step in range(8)]
picture.save("folder/still.png")
for name in ("pages.pdf", "pages.tif", "animation.webp"):
    picture.copy().save(
        f"folder/{name}", save_all=True, append_images=[frames[1].copy()], dpi=(200, 200)
    )
expect("scenetext detect folder --jobs 2", 8)

for name, codec in (("clip.mp4", "libx264"), ("clip.vob", "mpeg2video")):
    with av.open(name, "w") as container:
        stream = container.add_stream(codec, 25, width=640, height=480)
        for frame in [*map(av.VideoFrame.from_image, frames), None]:
            container.mux(stream.encode(frame))
expect("scenetext detect clip.mp4 --recipe fast | scenetext track | tee tracked.jsonl", 8)
shell("scenetext draw tracked.jsonl -o tracked.mp4")
expect("scenetext detect clip.vob --recipe fast --start 0.2", 3)
shell("scenetext redact folder -o redacted && scenetext erase clip.mp4 -o erased.mp4")

# Last, since they use the clip.
readme = Path(sys.argv[1]).read_text("utf-8")
for language, code in re.findall(r"^```(\w+)\n(?!# Needs)(.*?)^```$", readme, re.M | re.S):
    if language == "sh":
        shell(code)
    elif language == "python":
        subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.DEVNULL)
