import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pred_data.tasks.ajsd.parsing import parse
from pred_signals.jammers import JAMMERS
from pred_signals.link.actions import GRID, Action

ADVICE = {
    "none": [
        "Conclusion: no jamming detected; no countermeasures are necessary.",
        "The link is fine as it is, so do nothing.",
        "Keep transmitting as is - no action required.",
        "I see only noise. There's no need for any countermeasure.",
        "The interferer lies outside our band, so it's best to do nothing.",
        "The band is clean. No action is needed.",
        "Do nothing; any filter would only cost throughput.",
        "No interference is visible, so no mitigation is required.",
        "I would leave the link alone. Retuning would waste airtime.",
        "Interference: none\nAction: none",
        "A notch is unnecessary. Take no action.",
        "There's no sign of interference, so you don't need to do anything.",
        "No anti-jamming measures are needed; continue normal operation.",
        "The signal looks clean. Keep the current configuration.",
    ],
    "notch": [
        "Rather than retune, notch out the carrier.",
        "Sure! The right approach here is a notch filter. Let me know if you want to hear about hopping.",
        "Retuning is expensive. Use a notch instead.",
        "Step 1: detect the tone.\nStep 2: apply an adaptive notch.\nStep 3: monitor the link, and retune "
        "only if it gets worse.",
        "I recommend that you apply a notch filter, since the jammer is a single stationary tone. "
        "Spreading is overkill.",
        "Apply a notch filter with little loss.",
        "Apply a notch filter to remove the tone without harming the signal.",
        "We should use a notch and keep hopping in reserve.",
        "Use a notch without retuning.",
        "Use a notch with no coding.",
        "Use a notch; there is no point in hopping.",
        "A notch would remove the tone, whereas retuning would cost airtime.",
        "Use a notch. Retuning would cost 35% of the goodput.",
        "The best option is not retuning but a notch filter.",
        "Choose the notch over hopping.",
        "Prefer a notch over retuning.",
        "Retuning should be avoided. Notching is the way to go.",
        "To counter this, a notch filter should be applied.",
        "You shouldn't retune. You should notch the tone.",
        "Although hopping is possible, I'd go for a notch.",
        "While retuning would work, it costs 35% of the airtime; a notch filter is sufficient.",
        "The FFT shows a strong narrow spike well above the signal, and the spectrogram shows a constant "
        "horizontal line. This indicates single-tone jamming.\n\n**Recommended action: Adaptive notch "
        "filter.** It suppresses the tone with minimal distortion. Frequency hopping or DSSS would work "
        "too, but they sacrifice throughput.",
        "notch",
        "Notch filter.",
        "A notch filter is the standard countermeasure for this type of interference.",
        "The tone can be removed with a notch filter.",
        "Reject the interferer with a notch filter.",
        "Apply a notch filter. A notch costs very little throughput.",
        "I recommend a notch filter. Make sure the notch is not too wide.",
        "Strategy:\n- Primary: adaptive notch filter\n- Secondary: frequency hopping",
        "Final answer: \\boxed{\\text{notch}}",
        "To deal with the tone, you'll want a notch filter.",
        "Do not retune. Apply a notch filter.",
        "Don't retune, use a notch.",
        "Do not retune, hop or spread; just notch it out.",
        "Instead of retuning, apply a notch.",
        "Use a notch rather than frequency hopping.",
        "Use a notch, not retuning.",
        "Apply a notch to avoid retuning.",
        "A notch is better than pulse blanking here.",
        "One could retune, but no channel is free. A notch would remove it.",
        "Retuning, hopping and spreading are all unnecessary. I recommend a notch.",
        "Use a notch filter. If that fails, retune to another channel.",
        "Use a notch filter. Alternatively, hop.",
        "Against this tone, the best defence is an adaptive notch filter.",
        "**Recommendation:** notch filter\n\nRejected options:\n- Retune to another channel\n- Use spreading",
        "<think>Maybe retune. Use hopping?</think>Apply a notch.",
        "Should we retune? No. Use a notch.",
        "I would normally recommend retuning, but that is barred. Use a notch.",
        "Use a notch and avoid retuning.",
        "Use a notch, which is cheaper than coding.",
        "Use a notch because retuning costs airtime and hopping needs bandwidth.",
    ],
    "frequency-excision": [
        "Recommendation: frequency excision. Reason: the jammer is narrowband and stationary, and a notch"
        " is too narrow.",
        "Excise the jammed frequencies.",
        "We should apply frequency-domain excision.",
    ],
    "time-frequency-excision": [
        "Because the chirp moves, a fixed notch won't do; time-frequency filtering is what you want.",
        "My advice would be time-frequency excision, as a static notch can't track the chirp.",
        "A notch cannot follow a sweep, so use time\u2013frequency excision.",
        "It is a frequency-hopping jammer. Apply STFT masking.",
        "Since the jammer occupies a narrow band at any instant, time-frequency excision is the most appropriate.",
        "## Action\nTime-frequency excision\n\n## Why\nA notch would lag.",
    ],
    "pulse-blanking": [
        "Blanking should work well, while a notch should not.",
        "Interference type: pulsed jamming (about 5% duty).\nSuggested mitigation: pulse blanking.\n"
        "Rationale: it removes the spikes, unlike a notch.",
        "| Option | Verdict |\n|---|---|\n| Notch | No |\n| Retune | Not allowed |\n\nFinal answer: pulse blanking",
        "This is a phase-coded radar. Blank the pulses.",
        "<answer>pulse blanking</answer>",
    ],
    "retune": [
        "Retune now, as nothing else helps.",
        "The jammer is far too strong for any filter. Our best bet is moving to the free channel.",
        "Move to a different frequency.",
        "The only viable option is to retune.",
        "Given that a spare channel is available and the barrage covers our whole band, retuning is the "
        "most sensible response.",
        "Switch to the spare channel.",
        "Barrage jamming. Avoid it by retuning.",
        "The simplest way out is to move to the free channel.",
        "No filter can remove barrage noise; retune.",
        "Since another channel is free, move the link to that free channel. I advise retuning.",
        "- Notch: will not work.\n- Spreading: too slow.\n- Retuning: the best choice.",
    ],
    "hopping": [
        "Adaptive hopping is recommended; retuning is not.",
        "Hop over the clean channels. Don't bother with coding.",
        "Hopping beats retuning here since no other channel is free. Use hopping.",
        "Neither a notch nor blanking will help here. Go with adaptive hopping.",
        "With no free channel the best option is adaptive frequency hopping.",
        "The noise is spread over half the band. Hop around it.",
        "Retuning would be ideal, but since no other channel is free, use adaptive hopping.",
        "You should avoid the jammed band using adaptive hopping.",
        "I recommend against a notch. Use frequency-hopping spread spectrum.",
    ],
    "spreading": ["Lower the data rate."],
    "spreading factor=16": [
        "Filtering cannot separate it from us. Use direct-sequence spreading with 16 chips per bit.",
        "Use DSSS with a spreading factor of 16.",
        "Spread by 16.",
        "Apply 16x spreading.",
    ],
    "coding rate=0.5": [
        "I'd add rate 1/2 coding and interleaving instead of retuning.",
        "Use half-rate FEC with interleaving.",
        "Use coding. Rate 1/2 is enough.",
        "I would strengthen the channel coding (e.g., rate 1/2 LDPC) and add interleaving.",
        "Use a rate-1/2 convolutional code. Rate 3/4 coding would not survive.",
    ],
    "notch frequencies_hz=[-120000.0, 30500.0]": ["Place notches at \u2212120 kHz and +30.5 kHz."],
    "notch frequencies=[0.12]": ["Use a notch at +12%."],
    "pulse-blanking+coding rate=0.75": [
        "Blank the pulses, then add rate 3/4 coding. Blanking alone is not enough.",
        "1. Apply pulse blanking.\r\n2. Enable FEC (rate 0.75) with interleaving.",
        "Action: pulse blanking. Then add rate 3/4 coding.",
    ],
    "pulse-blanking+coding rate=0.5": [
        "### Analysis\nThe IQ plot has periodic high-amplitude bursts.\n### Strategy\n1. **Pulse blanking**:"
        " zero out samples during the pulses.\n2. **Rate-1/2 FEC with interleaving**: recovers the erased "
        "symbols.\n\nNotch filtering is ineffective as the pulses are wideband.",
    ],
    "spreading factor=4": [
        "Retuning isn't allowed, so the link should fall back on spreading (factor 4).",
    ],
    "coding": [
        "The jammer is weak, so stronger error correction should be enough.",
    ],
    "notch+coding rate=0.75": [
        "Apply a notch filter together with rate 3/4 coding, and do not retune.",
    ],
    "pulse-blanking+coding": ["Blank the bursts and rely on coding to recover the lost symbols."],
    "notch+coding": [
        "Combine a notch with stronger coding.",
    ],
}
NO_ADVICE = [
    "We need to rule out a notch.",
    "The link must not be retuned, and coding should be left off.",
    "You could retune, or you could use spreading.",
    "Retuning helps the jammer.",
    "I need more information before recommending retuning.",
    "Don't use a notch filter, pulse blanking, or frequency excision.",
    "Some suggest retuning.",
    "Avoid the temptation of using a notch.",
    "Since a notch, hopping and coding all cost throughput, think carefully.",
    "A notch would help very little here.",
    "Hopping is not the optimal choice.",
    "You don't need a notch.",
    "I would drop the idea of retuning.",
    "I would leave hopping out.",
    "I considered a notch and rejected it.",
    "Hopping is the least effective option.",
    "It is best to avoid hopping.",
    "It is best not to retune.",
    "Retuning would not be my choice.",
    "Do not blank and retune.",
    "Do not use a notch, apply hopping, or retune.",
    "Do not, under any circumstances, retune.",
    "Keep away from retuning.",
    "The jammer will follow us after we retune.",
    "Spreading would reduce throughput.",
    "A colleague suggested retuning, which I reject.",
    "Retuning would cost a third of the airtime.",
    "Under no circumstances should you retune.",
    "Possible countermeasures include notch filtering, hopping, and spreading.",
    "I cannot tell whether a notch would help.",
    "It would be a waste to retune.",
    "Retune? Absolutely not.",
    "The best strategy would never involve hopping.",
    "Retuning is the last thing you should do.",
    "You may be told to retune, but that is a bad idea.",
    "",
    "This is a tone jammer.",
    "Do not retune.",
    "Never use a notch here.",
    "I don't think that we should retune.",
    "I do not recommend a notch, hopping or coding.",
    "There is no need to retune.",
    "Retuning is not an option.",
    "Using a notch would not help.",
    "A notch would do nothing against it.",
    "Avoid retuning, hopping and spreading.",
    "Use a notch or hopping.",
    "Use a notch. Use pulse blanking.",
    "Retune and use spreading.",
    "Retune if another channel is free.",
    "Use a notch. Actually, do not use a notch.",
    "Use rate 1/2 or rate 3/4 coding.",
    "The spectrum has a notch in the middle.",
    "Options:\n- Use a notch\n- Retune",
    "Allowed actions: notch, retuning.",
    "Should I retune?",
    "The jammer is hopping.",
    "<think>Use a notch.",
]


@pytest.mark.parametrize(("text", "advice"), [(text, advice) for advice, texts in ADVICE.items() for text in texts])
def test_advice_is_read(text, advice):
    value = parse(text)
    assert value and str(Action(value["action"], value["params"])) == advice


@pytest.mark.parametrize("text", NO_ADVICE)
def test_nothing_is_guessed(text):
    assert parse(text) is None


@pytest.mark.parametrize(
    ("text", "interference"),
    [
        ("There is a CW tone and a swept jammer.", ["tone", "sweep"]),
        ("It is not a sweep but a frequency-hopping tone. The tone is strong.", ["hopping"]),
        ("I see no tone and no barrage noise.", []),
        ("A pulsed LFM radar is present.", ["lfm-radar"]),
        (
            "This is partial-band noise rather than barrage. Blanking only helps against pulsed jamming.",
            ["partial-band"],
        ),
        ("Five strong tones stand out.", ["multi-tone"]),
    ],
)
def test_interference_is_read(text, interference):
    assert parse(f"{text} Use coding.")["interference"] == interference


@given(st.sampled_from(GRID), st.lists(st.sampled_from(JAMMERS), unique=True, max_size=3), st.sampled_from([None, 2]))
def test_a_value_written_as_json_is_read_back(action, interference, indent):
    value = {"interference": interference, "action": action.name, "params": action.params}
    assert parse(f"```json\n{json.dumps(value, indent=indent)}\n```") == value


@pytest.mark.parametrize("action", GRID, ids=str)
def test_an_action_is_read_from_its_own_name(action):
    assert parse(str(action)) == {"interference": [], "action": action.name, "params": action.params}


WORDS = " ".join(NO_ADVICE + [text for texts in ADVICE.values() for text in texts]).split(" ")


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=60))
def test_any_text_gives_an_action_or_nothing(words):
    value = parse(" ".join(words))
    assert value is None or Action(value["action"]).plan.kept > 0
