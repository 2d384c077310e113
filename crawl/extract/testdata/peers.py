"""Reads a page's URL and gzipped file from each line of the input, and prints what trafilatura and htmldate make of it."""
import gzip, json, sys

import htmldate, trafilatura

for line in sys.stdin:
    page = json.loads(line)
    markup = trafilatura.utils.decode_file(gzip.open(page["File"]).read())
    print(json.dumps({
        "Text": trafilatura.extract(markup, url=page["URL"], include_comments=False) or "",
        "Date": htmldate.find_date(markup, url=page["URL"], original_date=True) or "",
        "Names": f"trafilatura {trafilatura.__version__} and htmldate {htmldate.__version__}",
    }))
