"""The console in real Chromium. Tests that write do so as users of their own."""

import pytest
from playwright.sync_api import expect

from tests.console.tab import KEYS

SCRIPT = "<script>alert('title')</script>"
IMAGE = "<img src=x onerror=alert(1)>"


def test_compare_opens_on_a_real_user_and_two_situations(open_tab, server):
    tab = open_tab(server)
    expect(tab.field("User")).to_have_value("ana")
    assert tab.situation("A") != tab.situation("B")
    items = tab.shows_list("A", server, user="ana")
    assert items != tab.shows_list("B", server, user="ana")

    listing = tab.section("List A")
    expect(listing).to_contain_text("Personal")
    question = {"user": "ana", "items": [items[0]["item"]], "context": tab.situation("A")}
    [prediction] = server.http.post("/v1/predictions", json=question).json()["predictions"]
    figures = "{rating:.1f}, likely {interval[low]:.1f}–{interval[high]:.1f}".format(**prediction)
    expect(listing.locator(".predicted").first).to_contain_text(figures)

    reasons = listing.get_by_role("table", name="Reasons").first
    *parts, score = [
        float(text.replace("−", "-")) for text in reasons.locator("td:last-child").all_inner_texts()
    ]
    assert len(parts) > 1
    assert score == pytest.approx(items[0]["score"], abs=0.006)
    assert sum(parts) == pytest.approx(score, abs=0.05)


def test_the_lists_follow_the_controls(open_tab, server):
    tab = open_tab(server)
    tab.field("companion", tab.section("Situation B")).select_option("kids")
    tab.field("time", tab.section("Situation B")).select_option("(not given)")
    assert tab.situation("B").keys() == {"companion", "location"}
    tab.shows_list("B", server, user="ana")
    tab.type("User", "ben")
    tab.field("Leave out").select_option("Nothing")
    tab.shows_list("B", server, user="ben", exclude="none")

    tab.type("User", "")
    tab.sees("Fallback: no history")
    tab.shows_list("A", server, history=[], exclude="none")

    tab.type("User", "ben")
    tab.field("Model").select_option("plain")
    tab.sees("Ranks only")
    tab.shows_list("A", server, user="ben", exclude="none", model="plain")
    expect(tab.page.locator(".predicted")).to_have_count(0)


def test_a_rating_moves_the_list_and_can_be_deleted(open_tab, server):
    def stored():
        ratings = server.http.get("/v1/ratings", params={"user": "new/a?b"}).json()["ratings"]
        return [(rating["item"], rating["rating"], rating["context"]) for rating in ratings]

    tab = open_tab(server)
    tab.type("User", "new/a?b")
    tab.sees("Fallback: no history")
    before = tab.shows_list("B", server, user="new/a?b")
    tab.button("Rate 4", tab.section("List B")).click()
    expect(tab.section("List B")).to_contain_text("Personal")
    assert stored() == [(before[0]["item"], 4, tab.situation("B"))]
    after = tab.shows_list("B", server, user="new/a?b")
    places = {entry["item"]: place for place, entry in enumerate(before)}
    for place, row in enumerate(tab.section("List B").locator(".what").all()):
        rise = places[after[place]["item"]] - place if after[place]["item"] in places else None
        mark = "New" if rise is None else f"↑ Up {rise}" if rise > 0 else f"↓ Down {-rise}"
        assert row.locator(".badge").all_inner_texts() == ([] if rise == 0 else [mark])

    tab.button("Delete rating").click()
    tab.sees("Fallback: no history")
    assert stored() == []


def test_users_text_is_shown_as_text_and_fits_a_phone(open_tab, server):
    """The condition is one that the model has never seen, so it is also ignored."""
    user, condition = f"z{IMAGE}", IMAGE + "w" * 150
    films = server.http.post("/v1/recommendations", json={"history": [], "n": 1000}).json()["items"]
    titles = [{"item": film["item"], "title": SCRIPT + "W" * 100} for film in films]
    rating = {"user": user, "item": films[0]["item"], "rating": 5, "context": {"time": condition}}
    server.http.post("/v1/items", json=titles).raise_for_status()
    server.http.post("/v1/ratings", json=rating).raise_for_status()
    try:
        tab = open_tab(server, viewport={"width": 320, "height": 640})

        def is_harmless():
            expect(tab.page.locator(".loading")).to_have_count(0)
            assert tab.page.locator("body script, main img, #toast img").count() == 0
            assert tab.page.evaluate("document.documentElement.scrollWidth") == 320

        tab.type("User", user)
        tab.field("time", tab.section("Situation A")).select_option(condition)
        tab.sees("Ignored: time")
        expect(tab.page.locator(".title").first).to_contain_text(SCRIPT)
        tab.button("Rate 2", tab.section("List A")).click()
        expect(tab.message).to_contain_text(f"{user} rates “{SCRIPT}")
        is_harmless()
        tab.go("Data")
        tab.sees(condition)
        is_harmless()
        tab.go("Models")
        tab.page.get_by_text("Parameters").click()
        is_harmless()
    finally:
        server.http.delete("/v1/users", params={"user": user}).raise_for_status()
        plain = [{"item": film["item"], "title": film["item"]} for film in films]
        server.http.post("/v1/items", json=plain).raise_for_status()


def test_data_shows_counts_and_similarities_as_numbers(open_tab, server):
    tab = open_tab(server, "data")
    for dimension in server.http.get("/v1/context").json()["dimensions"]:
        counts = [f"{c['name']}{c['count']:,}" for c in dimension["conditions"]]
        expect(tab.rows(f"Rows by {dimension['name']}")).to_have_text(counts)

    learned = server.http.get("/v1/context/similarities").json()["dimensions"]
    assert len(learned) == 3
    for dimension in learned:
        rows = tab.rows(f"Similarities of {dimension['name']}")
        expect(rows.locator("th")).to_have_text(dimension["conditions"])
        shown = [float(text.replace("−", "-")) for text in rows.locator("td").all_inner_texts()]
        assert shown == pytest.approx([x for row in dimension["matrix"] for x in row], abs=0.006)

    tab.field("Model").select_option("plain")
    tab.sees("No similarities")


def test_train_roll_back_and_promote(open_tab, server):
    def model():
        return next(
            m for m in server.http.get("/v1/models").json()["models"] if m["name"] == "plain"
        )

    tab = open_tab(server, "models")
    tab.field("Model").select_option("plain")
    expect(tab.field("Model name")).to_have_value("plain")
    expect(tab.button("Roll back")).to_be_disabled()
    tab.field("Algorithm").select_option("mean")
    tab.page.get_by_text("Parameters").click()
    tab.type("damping", "-1")
    expect(tab.field("damping")).to_have_attribute("aria-invalid", "true")
    expect(tab.page.get_by_role("alert")).to_contain_text("damping")

    tab.field("rank_by").select_option("rating")
    tab.type("damping", "7")
    expect(tab.rows("Training runs").first).to_contain_text("Version 2 is live.")
    newest = model()["versions"][0]
    assert newest["parameters"] == {"rank_by": "rating", "damping": 7}
    expect(tab.rows("Versions").first).to_contain_text(f"{newest['figures']['mae']:.3f}")
    expect(tab.page.get_by_role("img", name="NDCG@10 by version").locator("circle")).to_have_count(
        2
    )

    dialog = tab.page.get_by_role("dialog")
    tab.button("Roll back").click()
    tab.button("Cancel", dialog).click()
    expect(dialog).to_have_count(0)
    assert model()["live"] == 2
    tab.button("Roll back").click()
    tab.button("Roll back", dialog).click()
    expect(tab.section("Live version")).to_contain_text("Version 1 Held")
    assert (model()["live"], model()["held"]) == (1, True)
    for version in (2, 1):
        tab.button(f"Promote version {version}").click()
        tab.button("Promote", dialog).click()
        expect(tab.section("Live version")).to_contain_text(f"Version {version}")
        assert (model()["live"], model()["held"]) == (version, False)


def test_the_key_is_asked_for_and_kept_for_the_tab_only(open_tab, server):
    tab = open_tab(server, key="wrong-ключ")
    tab.sees("does not accept that key")
    tab.enter(KEYS["api_key"])
    tab.sees("Situation A")
    tab.page.reload()
    tab.sees("Situation A")
    assert tab.page.context.storage_state() == {"cookies": [], "origins": []}
    assert not any(KEYS["api_key"] in url for url in tab.requests)
    tab.button("Forget key").click()
    expect(tab.field("API key")).to_be_focused()


def test_lesser_keys_open_what_they_may(open_tab, server):
    tab = open_tab(server, key=KEYS["read_key"])
    tab.sees("This key cannot list users")
    tab.type("User", "cleo")
    tab.sees("Personal")
    tab.shows_list("A", server, user="cleo")
    rating = tab.field("Rating", tab.section("List A")).first
    rating.fill("3")
    rating.press("Enter")
    expect(tab.message).to_contain_text("This needs the write key.")
    tab.button("Use another key").click()
    tab.enter(KEYS["write_key"])
    rating.fill("3")
    rating.press("Enter")
    expect(tab.message).to_contain_text("Stored: cleo rates")

    tab.go("Data")
    expect(tab.rows("Similarities of companion")).to_have_count(3)
    tab.page.get_by_role("link", name="Models").click()
    expect(tab.page.get_by_role("alert")).to_contain_text("This needs the admin key.")
    tab.button("Use another key").click()
    tab.enter(KEYS["api_key"])
    expect(tab.rows("Versions")).to_have_count(1)


def test_the_keyboard_alone_is_enough(open_tab, server):
    tab = open_tab(server, key=None)
    keyboard, focused = tab.page.keyboard, tab.page.locator(":focus")

    def reach(target, key="Tab"):
        expect(target).to_be_visible()
        for _ in range(60):
            keyboard.press(key)
            if target.evaluate("element => element === document.activeElement"):
                break
        expect(target).to_be_focused()
        expect(target).to_have_css("outline-style", "solid")

    expect(tab.field("API key")).to_be_focused()
    keyboard.type(KEYS["api_key"] + "\n")
    reach(tab.field("User"))
    keyboard.type("typist\n")
    tab.sees("Fallback: no history")
    reach(tab.field("companion", tab.section("Situation A")))
    keyboard.type("k")
    assert tab.situation("A")["companion"] == "kids"
    items = tab.shows_list("A", server, user="typist")
    second = tab.section("List A").get_by_role("listitem").nth(1)
    reach(second.locator("summary"))
    keyboard.press("Enter")
    reach(tab.button("Rate 5", second))
    keyboard.press("Space")
    tab.sees("Personal")
    expect(tab.message).to_contain_text(f"typist rates “{items[1]['item']}” 5")
    expect(second.locator("summary")).to_be_focused()

    reach(tab.page.get_by_role("link", name="Models"), "Shift+Tab")
    keyboard.press("Enter")
    expect(focused).to_have_text("Models")
    reach(tab.button("Train"))
    reach(tab.page.get_by_text("Parameters"))
    keyboard.press("Enter")
    reach(tab.field("liked"))
    assert tab.page.locator(":is(input, select):not(label > *)").count() == 0


def test_the_colours_follow_the_system(open_tab, server):
    page = open_tab(server, key=None).page

    def lightness(scheme, part):
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate("part => getComputedStyle(document.body)[part]", part)
        return sum(map(int, colour.removeprefix("rgb(").removesuffix(")").split(","))) / 765

    assert lightness("light", "color") < 0.2 < 0.8 < lightness("light", "backgroundColor")
    assert lightness("dark", "backgroundColor") < 0.2 < 0.8 < lightness("dark", "color")


def test_a_lost_server_is_reported_and_can_be_retried(open_tab, server):
    tab = open_tab(server)
    tab.sees("Personal")
    tab.page.context.set_offline(True)
    tab.type("User", "ben")
    expect(tab.page.get_by_role("alert")).to_contain_text("The server did not answer")
    tab.page.context.set_offline(False)
    tab.button("Try again").click()
    tab.shows_list("A", server, user="ben")


def test_an_empty_server_without_keys_says_what_to_do_next(open_tab, site):
    empty = site.serve()
    tab = open_tab(empty, key=None)
    tab.sees("No data yet")
    tab.go("Data")
    tab.sees("No data yet")
    tab.go("Models")
    tab.sees("No model yet")
    tab.sees("No runs yet")
    tab.button("Train").click()
    expect(tab.rows("Training runs")).to_contain_text("FailedThere is nothing to learn from")

    empty.http.post("/v1/ratings", json={"user": "u", "item": "i", "rating": 3})
    tab.go("Data")
    tab.sees("No context yet")
    tab.go("Compare")
    tab.sees("No model yet")
    tab.page.get_by_role("link", name="Train a model").click()
    expect(tab.button("Train")).to_be_visible()
