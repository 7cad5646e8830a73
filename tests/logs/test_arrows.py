import pytest

from mcexp import McexpError

POST = "A+3 → A+2 → B−4 → A+4 → B−3 → terminate\nB-2 ->A+3 ->B-3 ->terminate\n"


@pytest.mark.parametrize(
    ("visit", "gamma", "a", "b"),
    [("first", 1, 1, -2.5), ("every", 1, 0.5, -2.75), ("first", 0.9, 1.40385, -2.28), ("every", 0.9, 0.890175, -2.64)],
)
def test_the_two_episodes_worked_by_hand(values, visit, gamma, a, b):
    assert values(POST, visit=visit, gamma=gamma) == pytest.approx({"A": a, "B": b})


def test_an_episode_without_a_state_stays_out_of_its_average(estimate):
    frame = estimate(POST + "B-3 →B-3 →terminate")
    assert frame["value"].to_dict() == pytest.approx({"A": 1, "B": -11 / 3})
    assert frame["count"].to_dict() == {"A": 2, "B": 3}


@pytest.mark.parametrize(
    "text",
    [
        "A+3 A+2 B-4 A+4 B-3\nB-2 A+3 B-3",
        "A+3 A+2 B-4 A+4 B-3 terminate\nB-2 A+3 B-3 terminate",
        "A+3→A+2→B–4→A+4→B—3→Terminate.\r\n\r\nB‐2=>A+3-->B+-3 ⟶ END\r\n",
        "\ufeffMy homework\n\nEpisode 1: A + 3 -> A + 2 -> B - 4 -> A + 4 -> B - 3 -> T\n"
        "Episode 2:\nB-2 -> A+3 -> B-3 -> T  # the short one",
        "  • A+3.0 →A+2 →B-4 →\n  A+.4e1\n → B-3 →terminal\n2) B-2\u00a0→ A+3 → B-3 → terminal",
        "1st episode= A+3 -> A+2 -> B-4 -> A+4 -> B-3 -> terminate\r- B-2 -> A+3 -> B-3 -> terminate",
        "Episode 1 A+3,0 -> A+2 -> B-4 -> A+4 -> B-3 -> terminate Second: B-2 -> A+3 -> B-3 -> terminate",
        "A+3 -> A+2 -> B-4 -> A+4 -> B-3 -> terminate; B-2 -> A+3 -> B-3 -> terminate",
    ],
)
def test_as_typed_or_pasted(values, text):
    assert values(text, visit="every") == pytest.approx({"A": 0.5, "B": -2.75})


@pytest.mark.parametrize(
    "label", ["s1", "s-1", "007", "-3", "NA", "(0, 1)", "(0, -1)", "top-left", "room 2", "T", "1e", "猫"]
)
def test_labels_stay_what_they_are(values, label):
    assert values(f"{label}-1.5 -> {label}+1e-1 -> terminate") == pytest.approx({label: -1.4})


def test_a_line_that_stops_in_a_state_is_bootstrapped(values):
    assert values("s-1+4 -> terminate\nA+1 -> s-1") == {"A": 5, "s-1": 4}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (POST + "A+3 -> B-4", "row 3: episode 3 is cut short, and its last state is not given"),
        (POST + "A+3 -> ...", "row 3: episode 3 is cut short, and its last state is not given"),
        (POST + "A+3 -> C", "row 3: .* state 'C', which has no estimate"),
        (POST + "A+x -> terminate", r"row 3: 'A\+x' is not one state"),
        (POST + "A -> B+1 -> terminate", "row 3: 'A' is not one state"),
        (POST + "A+3 B-4 -> terminate", "row 3: .* is not one state"),
        (POST + "A+3+2 -> terminate", "row 3: .* is not one state"),
        (POST + "A+3 -> -> terminate", "row 3: two arrows"),
        (POST + "A+3 -> terminate -> B+1 -> terminate", "row 3: 'terminate' is not one state"),
        (POST + "and so on", "row 3"),
        ("A+1,234 -> terminate", "could mean 1.234 or 1234"),
        ("->", "holds no episode"),
    ],
)
def test_mistakes_name_their_row(values, text, message):
    with pytest.raises(McexpError, match=message):
        values(text)
