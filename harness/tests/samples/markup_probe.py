"""A broken probe that puts markup, control characters and a credential wherever it can."""

import json
import sys
import urllib.error
import urllib.request

MARKUP = "</pre></td><img id=planted src=x><script>document.title='run'</script>]]>``` \x1b[31m\x07"
SECRET = "sk/live-0123456789"

url = sys.argv[1]
request = urllib.request.Request(
    url,
    data=json.dumps({"jsonrpc": "2.0", "id": 1, "method": MARKUP}).encode(),
    headers={"Content-Type": "application/json", "Authorization": f"Bearer {SECRET}"},
)
try:
    urllib.request.urlopen(request, timeout=30).close()
except urllib.error.HTTPError as error:
    error.close()

print(f"{MARKUP}\n````\nsent {SECRET}", file=sys.stderr)
report = {
    "schema_version": 1,
    "outcome": "open",
    "client": SECRET,
    "initialize": {"server_name": MARKUP},
    "findings": [{"code": MARKUP, "note": SECRET, "quotes": [MARKUP, SECRET]}],
}
# PHP, for one, escapes slashes.
print(json.dumps(report).replace("/", "\\/"))
