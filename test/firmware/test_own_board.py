"""A board of the user's own, made as docs/boards.md says."""

import io
import re
import shlex
import shutil

import pytest

from firmware.handwritten import build, random_sharing, thumb
from maskc.binary.image import Image
from maskc.build.options import Options
from maskc.build.project import options_for
from maskc.errors import MaskcError
from maskc.firmware.boards import DEFAULT_BOARD, board_names, find_board
from maskc.firmware.protocol import READY, RESET, Request, encode_request, read_reply
from maskc.manifest import FIRMWARE, Manifest
from maskc.sharing import combine
from maskc.sweep.point import Point, Settings
from maskc.sweep.task import Task
from runtime import stm32f4_model as chip
from support.emulation import Machine
from support.files import blocks_of

BLOCKS = dict(blocks_of("boards.md", "A board of your own"))
RETURN = thumb("movs r0, #0; bx lr")
FAILING_FILL = "#include <stddef.h>\nint maskc_rng_fill(void *words, size_t count) { return 1; }\n"


@pytest.fixture
def board(tmp_path):
    (tmp_path / "my-board").mkdir()
    for language in ("toml", "ld", "c"):
        (tmp_path / BLOCKS[language].split()[1]).write_text(BLOCKS[language])
    return tmp_path / "my-board"


def boot(folder, manifest, request):
    machine = Machine(image := Image.read(folder / FIRMWARE))
    chip.power_on(machine, [(segment.load_address, segment.data) for segment in image.segments])
    chip.attach(machine)
    machine.map_device(chip.GPIOA, chip.Registers())
    machine.map_device(chip.USART1, usart := chip.Usart(encode_request(manifest, request) + RESET))
    with pytest.raises(chip.CoreReset):
        machine.run("maskc_start", timeout=60)
    return read_reply(manifest, io.BytesIO(usart.outgoing.removeprefix(READY)))


def test_the_board_of_the_page_builds_boots_and_is_verified(maskc, board, tmp_path):
    built, verified = (maskc(*shlex.split(line)[1:]) for line in BLOCKS["sh"].splitlines())
    assert (built.status, verified.status) == (0, 0)
    assert f"maskc_rng_fill of {board}: its words never meet" in verified.out
    manifest = Manifest.read(tmp_path / "out")
    (x, x_rows), (y, y_rows) = (random_sharing(manifest.arguments[index], index) for index in (1, 2))
    reply = boot(tmp_path / "out", manifest, Request({"x": x_rows, "y": y_rows}))
    assert combine(manifest.arguments[0], reply.outputs["z"]) == [x[0] & y[0]]


def test_later_commands_follow_the_board_or_say_why_not(maskc, board, tmp_path, monkeypatch):
    driver = (find_board(DEFAULT_BOARD).folder / "stm32f4_rng.c").read_text()
    (board / "board.toml").write_text("format = 1")
    (board / "rng.c").write_text(driver)
    assert maskc("build", "refresh.sni", "--board", "my-board/", "-o", "out").status == 0
    monkeypatch.chdir(tmp_path / "out")

    (board / "rng.c").write_text(driver.replace('"str.w %[zero], [%[slot]]\\n\\t"', ""))
    stale = maskc("verify", ".")
    assert (stale.status, stale.err) == (
        2,
        f"{board}: error: this board has changed since . was linked: run 'maskc relink .'\n",
    )
    assert maskc("relink", ".").status == 0
    assert maskc("verify", ".", "--json").json["binary"]["random_source"]["verdict"] == "leak"

    (board / "board.toml").write_text('format = 1\nprotocol = "simpleserial"')
    assert "protocol has changed to 'simpleserial'; build this again" in maskc("relink", ".").err

    shutil.rmtree(board)
    assert [maskc(*words).status for words in (["leak", ".", "--traces", 200], ["bench", "."], ["run", "."])] == [0] * 3
    for command in ("verify", "relink"):
        outcome = maskc(command, ".")
        assert outcome.status == 2
        assert f"the board's folder '{board}' does not exist" in outcome.err


def test_a_projects_board_is_found_from_the_project(board, tmp_path, monkeypatch):
    monkeypatch.chdir(board)
    project = tmp_path / "maskc.toml"
    for name, found in (("my-board", str(board)), ("./my-board", str(board)), (DEFAULT_BOARD, DEFAULT_BOARD)):
        project.write_text(f'source = "secand.pini"\nboard = "{name}"')
        assert options_for("../maskc.toml", {}).board == found
    project.write_text('source = "secand.pini"\nboard = "boards/mine"')
    with pytest.raises(MaskcError, match=r"maskc.toml:2: error: the board's folder '../boards/mine' does not exist"):
        options_for("../maskc.toml", {})


def test_a_sweep_follows_the_boards_files_and_takes_them_to_a_worker(board, tmp_path):
    point = Point(options=Options(source="secand.pini", board=str(board)), settings=Settings(), given=())
    task = Task.of(point, use_cache=True)
    moved = find_board(task.relocated(tmp_path / "worker").point.options.board)
    assert moved.folder.is_relative_to(tmp_path / "worker")
    assert [path.name for path in moved.sources] == ["board.c", "stm32f4_rng.c"]
    (board / "pins.h").write_text("")
    assert Task.of(point, use_cache=True).key("verify") != task.key("verify")


@pytest.mark.parametrize("name", board_names())
def test_a_copy_of_a_shipped_board_gives_the_same_firmware(tmp_path, name):
    copy = shutil.copytree(find_board(name).folder, tmp_path / "-o büro, a=b 'x' $HOME" / name)
    images = []
    for board in (name, str(copy)):
        build(tmp_path, RETURN, board=board, backend="m4")
        images.append(Image.read(tmp_path / FIRMWARE).segments)
    assert images[0] == images[1]


def test_assembly_headers_and_a_memset_of_its_own(board, tmp_path):
    (board / "board.toml").write_bytes(b"\xef\xbb\xbfformat = 1\r\n")
    (board / "status.h").write_text("#define STATUS 7\n")
    (board / "rng.S").write_text('#include "status.h"\n' + thumb("here: movs r0, #STATUS; bx lr", "maskc_rng_fill"))
    (board / "own.c").write_text("void *memset(void *to, int value, unsigned size) { return to; }")
    (board / "._board.c").write_bytes(b"\0\5\26\7")
    firmware = []
    for _ in range(2):
        manifest = build(tmp_path, thumb("b maskc_rng_fill"), board=str(board))
        firmware.append((tmp_path / FIRMWARE).read_bytes())
    assert firmware[0] == firmware[1]
    assert boot(tmp_path, manifest, Request({})).status == 7


def test_a_board_without_a_random_source_does_not_link_until_it_has_one(maskc, board, tmp_path):
    (board / "board.toml").write_text("format = 1")
    outcome = maskc("build", "refresh.sni", "--board", board, "-o", "out")
    assert outcome.status == 2
    assert f"{board}: error: this board has no random source" in outcome.err
    assert not (tmp_path / "out").exists()

    (board / "rng.c").write_text(FAILING_FILL)
    (board / "board.ld").write_text(re.sub("maskc_rng_data.*", "", BLOCKS["ld"]))
    assert f"assumes: the words of {board}'s maskc_rng_fill" in maskc("verify", "refresh.sni", "--board", board).out


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("board.toml", None, "it has no board.toml"),
        ("board.ld", None, "it has no board.ld"),
        ("board.toml", "", "needs the line 'format = 2'"),
        ("board.toml", "format = 3", "has format 3, and this maskc reads 1 to 2"),
        ("board.toml", "format = true", "has format True"),
        ("board.toml", "format = 1\nborrow = [", r"board\.toml:2"),
        ("board.toml", "format = 1\nprotocl = 1", "did you mean 'protocol'"),
        ("board.toml", 'format = 1\nprotocol = "simple-serial"', "did you mean 'simpleserial'"),
        ("board.toml", "format = 1\nprotocol = []", "unknown protocol"),
        ("board.toml", 'format = 1\nborrow = "a.c"', "must be a list of strings"),
        ("board.toml", 'format = 1\nborrow = ["stm32f4_rng.c"]', "unknown source .*stm32f4-discovery/stm32f4_rng.c"),
        ("board.toml", 'format = 1\nborrow = ["qemu-mps2-an386/insecure_test_rng.c"]', "predictable masks"),
        ("board.toml", 'format = 1\nborrow = ["cw308-stm32f303/lab_only_rng.c"]', "for the lab only"),
        ("board.toml", BLOCKS["toml"] + 'protocol = "simpleserial"', "must define maskc_break_rng, maskc_serial_await"),
        ("board.c", "int broken(", r"(?s)my-board: error: .*board\.c:1:"),
        ("board.ld", "MEMORY {", r"(?s)my-board: error: .*board\.ld:"),
    ],
)
def test_a_faulty_board_gets_one_error(board, tmp_path, file, text, message):
    (board / file).unlink()
    if text is not None:
        (board / file).write_text(text)
    with pytest.raises(MaskcError, match=message):
        build(tmp_path, RETURN, board=str(board))


@pytest.mark.parametrize(
    ("name", "message"),
    [("", "unknown board"), ("a\0b", "unknown board"), ("a" * 5000, "unknown board"), (__file__, "is a file")],
    ids=["empty", "zero", "long", "file"],
)
def test_a_name_that_is_no_board(name, message):
    with pytest.raises(MaskcError, match=message):
        find_board(name)
