from refreshd.refresh.trust import Form, Trust, Validators, conditions, settled

NOON, LATER = "Fri, 15 Mar 2024 12:00:00 GMT", "Fri, 15 Mar 2024 12:00:01 GMT"
HELD = Validators('"a-gzip"', NOON)


def test_each_form_sends_its_own_headers():
    assert [conditions(HELD, form) for form in (*Form, None)] == [
        {"If-Modified-Since": NOON, "If-None-Match": '"a-gzip"'},
        {"If-Modified-Since": NOON, "If-None-Match": '"a"'},
        {"If-Modified-Since": NOON},
        {},
    ]


def test_the_form_that_the_host_honours_is_found_and_kept():
    for honoured in Form:
        trust, asked = Trust(), []
        for _ in range(10):
            asked.append(form := trust.choose(HELD, 0))
            if form is honoured:
                trust.note_not_modified(form)
            else:
                trust.note_body(form, HELD, HELD, 0, changed=False)
        assert asked[2:] == [honoured] * 8


def test_a_run_of_304s_is_audited_less_often_once_the_host_has_owned_up_to_changes():
    trust = Trust()
    assert trust.choose(HELD, 3) is not None and trust.choose(HELD, 4) is None
    for _ in range(3):
        trust.note_body(Form.AS_GIVEN, HELD, Validators('"b"'), 0, changed=True)
    assert trust.choose(HELD, 15) is not None and trust.choose(HELD, 16) is None


def test_a_change_under_the_same_validators_ends_conditional_requests_through_a_restart():
    trust = Trust()
    trust.note_body(None, HELD, HELD, 4, changed=True)
    assert Trust.load(trust.dump()).choose(HELD, 0) is None


def test_a_page_without_validators_is_asked_plainly():
    assert Trust().choose(Validators(), 0) is None


def test_dates_are_believed_until_they_prove_false():
    trust = Trust.load(None)
    assert trust.credence == 1
    for _ in range(10):
        trust.dates.note(False)
    assert trust.credence == 0


def test_a_date_from_the_second_of_the_response_is_not_used():
    assert settled(NOON, NOON) is None
    assert [settled(NOON, date) for date in (LATER, None, "noon")] == [NOON] * 3
