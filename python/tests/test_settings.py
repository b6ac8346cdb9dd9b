from arrayd._wire import settings_of


def test_several_hosts_lead_to_the_primary_unless_another_is_asked_for(monkeypatch):
    monkeypatch.delenv("PGTARGETSESSIONATTRS", raising=False)
    assert "target_session_attrs" not in settings_of("", host="db1")
    assert settings_of("postgresql://db1,db2/arrayd")["target_session_attrs"] == "primary"
    assert settings_of("", host="db1,db2", target_session_attrs="standby")["target_session_attrs"] == "standby"
