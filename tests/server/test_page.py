"""Each view's job in Chromium, with a file as the microphone."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from serving import TOKEN, burst, silence
from stentor import Recording
from stentor.audio.decode import decode
from stentor.audio.encode import as_pcm
from support import RATE, clip, samples, save

MARKUP = "<img src=x onerror=alert(1)>"
KEEP_THE_STREAM = """const devices = navigator.mediaDevices, ask = devices.getUserMedia;
devices.getUserMedia = async (wanted) => (window.heard = await ask.call(devices, wanted));"""

expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    """Chromium reads this file, in a loop, each time that the microphone is opened."""
    return save(tmp_path_factory.mktemp("microphone") / "heard.wav", silence(1))


@pytest.fixture(scope="module")
def browser(chromium, microphone):
    flags = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    flags += [f"--use-file-for-fake-audio-capture={microphone}", "--disable-gpu", "--disable-quic"]
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("google-chrome")
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def page(browser, empty_server):
    """No script may fail, and no request may leave the service."""
    problems = []
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("request", lambda r: r.url.startswith(empty_server.url) or problems.append(r))
        yield page
    assert problems == []


def enter(page, server, view):
    page.goto(server.url)
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    page.get_by_role("link", name=view, exact=True).press("Enter")


def press(place, name):
    place.get_by_role("button", name=name, exact=True).first.press("Enter")


def answer(page, text):
    """Type into the dialog that has opened, by keyboard alone."""
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.type(text)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return download.value.path()


def enrolled(server):
    return {
        each["speaker"]: each["recordings"] for each in server.client.get("/v1/speakers").json()
    }


def test_the_printed_address_signs_in_and_a_wrong_token_does_not(page, empty_server):
    page.goto(f"{empty_server.url}/#token=wrong")
    expect(page.get_by_text("not the right one")).to_be_visible()
    page.goto(f"{empty_server.url}/#token={TOKEN.replace('+', '%2B')}")
    expect(page.get_by_text("0 streams")).to_be_visible()
    assert "token" not in page.url


def test_enrolment_asks_again_until_a_take_is_good(page, empty_server, microphone):
    def record(sound, seconds):
        save(microphone, sound)
        press(page, "Record")
        expect(page.get_by_role("button", name="Stop")).to_be_visible()
        page.wait_for_function("() => document.querySelector('.meter').ariaValueNow > -40")
        page.wait_for_function(f"() => document.querySelector('.time').innerText >= '0:0{seconds}'")
        press(page, "Stop")

    page.add_init_script(KEEP_THE_STREAM)
    enter(page, empty_server, "Enrol")
    page.get_by_label("Name").fill(MARKUP)
    page.keyboard.press("Enter")
    said = burst("john", seconds=4)
    record(np.append(said[:RATE], silence(30)), 2)
    expect(page.get_by_text("Please record it again")).to_be_visible()
    settings = page.evaluate("heard.getTracks()[0].getSettings()")
    assert not any(settings[k] for k in ("autoGainControl", "noiseSuppression", "echoCancellation"))
    record((20 * said).clip(-1, 1), 5)
    expect(page.get_by_text("distorted")).to_be_visible()
    assert enrolled(empty_server) == {}
    record(said / 2, 5)
    expect(page.get_by_text("Enrolled.")).to_be_visible()
    press(page, "Continue")
    page.get_by_label("Or use files").set_input_files(clip("john", "bees"))
    expect(page.get_by_text("did not sound like a shout")).to_be_visible()
    press(page, "Keep it anyway")
    press(page, "Continue")
    expect(page.get_by_role("heading", name=f"{MARKUP} is enrolled")).to_be_focused()
    (person,) = empty_server.client.get("/v1/speakers").json()
    assert (person["speaker"], person["efforts"]) == (MARKUP, ["normal", "shouted"])


def test_the_board_shows_every_stream_and_enrols_its_turns(page, server, microphone):
    enter(page, server, "Live")
    turns = page.get_by_role("list", name="Turns").get_by_role("listitem")
    server.stream(burst("ljspeech", seconds=4), f"name={MARKUP.replace(' ', '%20')}")
    expect(turns).to_contain_text([MARKUP])
    expect(turns).to_contain_text(["to 1 for ljspeech"])
    turns.get_by_role("button", name="Play").press("Enter")
    expect(turns.get_by_role("button", pressed=True)).to_be_visible()
    press(turns, "Confirm")
    expect(turns).to_contain_text(["Enrolled as ljspeech"])
    save(microphone, np.append(burst("cori"), silence(60)))
    press(page, "Listen to the microphone")
    own = turns.filter(has_text="Microphone")
    own.get_by_role("button").last.press("Enter")
    answer(page, "cori")
    press(page, "Stop listening")
    assert enrolled(server) == {"cori": 1, "john": 3, "ljspeech": 4}


def test_no_row_moves_under_a_moving_pointer(page, server):
    page.clock.install()
    enter(page, server, "Live")
    turns = page.get_by_role("list", name="Turns").get_by_role("listitem")
    server.stream(burst("john"), "name=first")
    expect(turns).to_have_count(1)
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    turns.hover()
    server.stream(burst("cori"), "name=second")
    expect(page.get_by_label("Stream")).to_contain_text("second")
    expect(page.get_by_text("0 streams")).to_be_visible()
    assert turns.count() == 1
    page.clock.resume()
    expect(turns).to_contain_text(["second", "first"])


def test_a_recording_is_scanned_played_named_and_exported(page, server, tmp_path):
    sound = np.concatenate([burst("john", seconds=4), silence(1), burst("cori", seconds=4)])
    path = save(tmp_path / "call.au", sound)  # which no browser decodes
    enter(page, server, "Recordings")
    page.get_by_label("Drop a recording").set_input_files(path)
    turns = page.get_by_role("list", name="Turns").get_by_role("listitem")
    expect(turns).to_contain_text(["john", "Voice 1"])
    wave = page.get_by_role("img", name="waveform")
    wave.click(position={"x": 0.8 * wave.bounding_box()["width"], "y": 80})
    expect(turns.last.get_by_role("button", pressed=True)).to_be_visible()
    page.get_by_role("button", name="Name").last.press("Enter")
    answer(page, "Cori Smith")
    assert "Cori_Smith" in downloaded(page, "RTTM").read_text()
    (recording,) = server.client.get("/v1/speakers/Cori Smith").json()["recordings"]
    assert recording["speech_seconds"] == pytest.approx(4, abs=0.6)


def test_people_are_played_moved_merged_and_erased(page, server):
    enter(page, server, "People")
    expect(page.get_by_role("list", name="People")).to_contain_text("shouts")
    press(page, "Play bees.opus")
    expect(page.get_by_role("button", pressed=True)).to_be_visible()
    press(page, "Move bees.opus")
    answer(page, MARKUP)
    assert enrolled(server) == {MARKUP: 1, "john": 2, "ljspeech": 3}
    expect(page.get_by_role("list", name="People")).to_contain_text(MARKUP)
    press(page, "Merge")
    answer(page, MARKUP)
    assert enrolled(server) == {"john": 3, "ljspeech": 3}
    expect(page.get_by_text("3 recordings")).to_be_visible()
    for erase, left in (("Erase bees.opus", "2 recordings"), ("Erase person", "3 recordings")):
        press(page, erase)
        press(page.get_by_role("dialog"), "Erase")
        expect(page.get_by_text(left)).to_be_visible()
    assert enrolled(server) == {"ljspeech": 3}


def test_a_sound_check_goes_from_its_script_to_a_link(page, server, tmp_path):
    enter(page, server, "People")
    page.get_by_label("At most").select_option("2")
    played = decode(Recording(downloaded(page, "Download the script"))).samples
    far_end = save(tmp_path / "far.wav", np.tanh(4 * np.pad(played, (RATE, 0))), rate=8_000)
    page.get_by_label("The link's name").fill("radio/1")
    page.get_by_label("Add the far end").set_input_files(clip("john", "smoke"))
    expect(page.locator(".notice.bad")).to_have_text(
        "None of the script can be heard in the recording “john-smoke.opus”."
    )
    page.get_by_label("Add the far end").set_input_files(far_end)
    expect(page.get_by_role("list", name="Links")).to_contain_text("2 of 2 people heard")
    assert server.upload("/v1/identify", ("john", "smoke"), via="radio/1").json()["via"]
    press(page, "Erase radio/1")
    press(page.get_by_role("dialog"), "Erase")
    expect(page.get_by_role("list", name="Links")).to_be_hidden()
    assert server.upload("/v1/identify", ("john", "smoke"), via="radio/1").status_code == 422


def test_a_comparison_uses_the_speech_chosen_on_the_waveform(page, empty_server):
    enter(page, empty_server, "Compare")
    page.get_by_label("Add known").set_input_files(clip("john", "ferry"))
    page.get_by_label("Add questioned").set_input_files(clip("john", "smoke"))
    wave = page.get_by_role("img", name="waveform of john-smoke")
    middle = {"x": wave.bounding_box()["width"] / 2, "y": 70}
    wave.drag_to(wave, source_position={"x": 2, "y": 70}, target_position=middle)
    end = float(page.get_by_label("Speech to use").last.input_value().partition("-0:")[2])
    assert end == pytest.approx(len(samples("john", "smoke")) / RATE / 2, abs=0.1)
    page.get_by_label("Case number").fill(MARKUP)
    press(page, "Compare")
    report = downloaded(page, "Download the report").read_text()
    assert f" to {end:g}," in report
    assert MARKUP not in report
    assert "&lt;img src=x" in report
    assert MARKUP in downloaded(page, "Download the record").read_text()


def refusal(place):
    return place.locator(".notice.bad")


@pytest.fixture
def bad_files(tmp_path):
    """Files that cannot be used, each with what the page says of it."""
    reading = "under “How to read the file”."
    (tmp_path / "notes.wav").write_text("These are only notes.")
    (tmp_path / "radio.raw").write_bytes(as_pcm(burst("john")))
    save(tmp_path / "quiet.wav", silence(3))
    save(tmp_path / "call.wav", np.stack([burst("john"), burst("cori")], axis=1))
    said = {
        "notes.wav": "The recording “notes.wav” is not audio, or is too damaged to read.",
        "quiet.wav": "No speech was found in the recording “quiet.wav”.",
        "call.wav": "The recording “call.wav” has different talkers on its channels. "
        f"Choose a channel {reading}",
        "radio.raw": "The recording “radio.raw” has no header. "
        f"Give its raw rate and raw encoding {reading}",
    }
    return {tmp_path / name: sentence for name, sentence in said.items()}


def test_a_bad_file_is_named_with_the_control_that_mends_it(page, empty_server, bad_files):
    notes, quiet, _, raw = bad_files
    enter(page, empty_server, "Enrol")
    page.get_by_label("Name").fill("john")
    page.keyboard.press("Enter")
    page.get_by_label("Or use files").set_input_files(list(bad_files))
    expect(refusal(page).locator("p")).to_have_text(list(bad_files.values()))
    page.get_by_role("link", name="Recordings").click()
    for path in notes, quiet, raw:
        page.get_by_label("Drop a recording").set_input_files(path)
        expect(refusal(page)).to_have_text(bad_files[path])
    page.get_by_text("How to read the file", exact=True).click()
    page.get_by_label("Raw rate").fill("0")
    page.keyboard.press("Tab")
    expect(page.locator(".toast.bad")).to_have_text(
        "Give “Raw rate, Hz” a whole number from 1, or leave it empty."
    )
    page.get_by_label("Raw rate").fill(str(RATE))
    page.get_by_label("Raw encoding").select_option("s16le")
    expect(page.get_by_role("list", name="Turns")).to_contain_text("Voice 1")


def test_a_comparison_says_which_recording_it_refused(page, empty_server, bad_files):
    _, quiet, *_ = bad_files
    enter(page, empty_server, "Compare")
    page.get_by_label("Add known").set_input_files(clip("john", "ferry"))
    page.get_by_label("Add questioned").set_input_files([quiet, clip("john", "ferry")])
    press(page, "Compare")
    expect(refusal(page)).to_have_text(
        [
            bad_files[quiet],
            "The recording “(2) ferry.opus” holds the same audio as the known "
            "“ferry.opus”, so it proves nothing.",
        ]
    )


def test_a_refused_name_is_explained_in_the_words_of_the_page(page, server):
    enter(page, server, "People")
    for action, name, said in (
        (
            "Rename",
            "ljspeech",
            "The name ljspeech is taken. Choose another, or use Merge if they are one person.",
        ),
        ("Merge", "ana", "Nobody is enrolled as ana. The People view shows who is."),
    ):
        press(page, action)
        page.get_by_role("dialog").locator("input").fill(name)
        page.keyboard.press("Enter")
        expect(refusal(page.get_by_role("dialog"))).to_have_text(said)
        press(page, "Cancel")
        expect(page.get_by_role("dialog")).to_have_count(0)
    page.get_by_label("The link's name").fill("radio")
    page.get_by_label("Add the far end").set_input_files(clip("john", "smoke"))
    expect(refusal(page)).to_have_text(
        "There is no script yet. Press “Download the script”, and play it first."
    )


def test_no_view_is_wider_than_a_phone(page, server):
    server.upload(f"/v1/speakers/{'W' * 200}/recordings", ("cori", "smoke"))
    server.stream(burst("cori"), f"name={'W' * 80}")
    page.set_viewport_size({"width": 360, "height": 640})
    enter(page, server, "Live")
    for view in ("Live", "Enrol", "Recordings", "People", "Compare"):
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(view)
        page.wait_for_load_state("networkidle")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
