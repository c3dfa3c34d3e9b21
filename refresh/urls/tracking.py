"""The parts of a URL that identify a visitor or a campaign, and not the page."""

import re

_TRACKING = re.compile(
    r"""
      (?: utm_\w+ | (?:pk|mtm|matomo|piwik)_(?:campaign|kwd|keyword|source|medium|content|cid)
        | at_(?:campaign|medium|format|bbc_team|link_\w+|ptr_\w+|custom\d|campaign_type)
        | ns_(?:campaign|mchannel|source|linkname|fee) | hsa_\w+ | _hs(?:enc|mi) | __cf_chl_\w+
        | (?:fb|g|d|ms|tw|y|tt)clid | [gw]braid | gclsrc | gad_(?:source|campaignid) | srsltid
        | igshid | igsh | mibextid | mc_[ce]id | mkt_tok | _ga | _gl | xtor | ocid | __twitter_\w+
        | fb_(?:action_ids|action_types|ref|source) | ref_src | traffic_source
        | phpsessid | jsessionid | aspsessionid\w* | oscsid | zenid | cfid | cftoken
      ) (?: = .* )?
    # These also mean a search, a section or a sitting of parliament: the value must be a token.
    | (?: s | sid ) = [0-9a-f]{32}
    | (?: sess | sessid | session | session_?id ) = (?=[a-z]*\d) [a-z0-9]{20,}
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Java's path parameter, and the folder in which ASP.NET keeps a session without cookies.
_PATH_SESSION = re.compile(
    r";(?:jsessionid|phpsessid)=[^/;]*|/\((?:[ASF]\([\w-]{16,}\))+\)(?=/)", re.IGNORECASE
)


def without_tracking(url: str) -> str:
    """The address less its tracking and session parameters, and otherwise as it was."""
    path, _, query = url.partition("?")
    kept_path, found = path, ";" in path or "/(" in path
    while found:
        kept_path, found = _PATH_SESSION.subn("", kept_path)
    parameters = query.split("&") if query else []
    kept = [parameter for parameter in parameters if not _TRACKING.fullmatch(parameter)]
    if len(kept) == len(parameters):
        return kept_path + url[len(path) :]
    return f"{kept_path}?{'&'.join(kept)}" if any(kept) else kept_path
