# Drives Tantivy as xapian.cc drives Xapian: English stems, positions, BM25, one segment, and no counting.
#
#   index FOLDER < PAGES            URL, title and text of each page, each ended by a zero byte
#   search FOLDER QUERIES TIMINGS   prints and times as `freshet search --batch --timings` does
import os
import sys
import time

import tantivy


def fields():
    rest = b""
    while chunk := sys.stdin.buffer.read(1 << 20):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from (field.decode(errors="replace") for field in whole)


def index_pages(folder):
    schema = tantivy.SchemaBuilder()
    schema.add_bytes_field("url", stored=True, indexed=False)
    schema.add_text_field("text", tokenizer_name="en_stem", index_option="position")
    os.mkdir(folder)
    index = tantivy.Index(schema.build(), path=folder)
    writer = index.writer(heap_size=4_000_000_000, num_threads=1)  # so that it writes one segment
    values = fields()
    for url, title, text in zip(values, values, values):
        doc = tantivy.Document()
        doc.add_bytes("url", url.encode())
        for value in title, title, text:  # the title counts twice, as in Xapian
            doc.add_text("text", value)
        writer.add_document(doc)
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    if index.searcher().num_segments != 1:
        sys.exit("the pages do not fit in one segment")


def search(folder, queries_path, timings_path):
    index = tantivy.Index.open(folder)
    searcher, default_fields, answers = index.searcher(), ["text"], []
    with open(queries_path) as lines:
        queries = lines.read().splitlines()
    for query in queries:
        start = time.perf_counter_ns()
        best = searcher.search(index.parse_query(query, default_fields), 10, count=False).hits
        hits = [(searcher.doc(address).get_first("url"), score) for score, address in best]
        answers.append((hits, time.perf_counter_ns() - start, time.process_time_ns()))
    # Printing is slow in Python, which is no fault of Tantivy's, so it is not timed.
    with open(timings_path, "w") as timings:
        for line, (hits, wall, cpu) in enumerate(answers, 1):
            print(line, wall, cpu, file=timings)
            for rank, (url, score) in enumerate(hits, 1):
                print(line, "Q0", url.decode(), rank, score, "tantivy")


{"index": index_pages, "search": search}[sys.argv[1]](*sys.argv[2:])
