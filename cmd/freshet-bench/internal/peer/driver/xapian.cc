// Drives Xapian as its documentation recommends: English stems, positions, BM25, a compacted database.
//
//   xapian index DATABASE < PAGES            URL, title and text of each page, each ended by a zero byte
//   xapian search DATABASE QUERIES TIMINGS   prints and times as `freshet search --batch --timings` does
#include <sys/resource.h>
#include <xapian.h>

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>

using std::string;

static void index_pages(const string& path) {
  const string loose = path + ".loose";
  Xapian::WritableDatabase db(loose, Xapian::DB_CREATE_OR_OVERWRITE | Xapian::DB_NO_TERMLIST | Xapian::DB_NO_SYNC);
  Xapian::TermGenerator terms;
  terms.set_stemmer(Xapian::Stem("en"));
  for (string url, title, text; getline(std::cin, url, '\0') && getline(std::cin, title, '\0') && getline(std::cin, text, '\0');) {
    Xapian::Document doc;
    doc.set_data(url);
    terms.set_document(doc);
    terms.index_text(title, 2);
    terms.increase_termpos();
    terms.index_text(text);
    db.add_document(doc);
  }
  db.commit();
  db.compact(path);
  db.close();
  std::filesystem::remove_all(loose);
}

static long long cpu_nanoseconds() {
  rusage u;
  getrusage(RUSAGE_SELF, &u);
  return (u.ru_utime.tv_sec + u.ru_stime.tv_sec) * 1000000000LL + (u.ru_utime.tv_usec + u.ru_stime.tv_usec) * 1000LL;
}

static void search(const string& path, const string& queries_path, const string& timings_path) {
  Xapian::Database db(path);
  Xapian::Enquire enquire(db);
  Xapian::QueryParser parser;
  parser.set_stemmer(Xapian::Stem("en"));
  std::ifstream queries(queries_path);
  std::ofstream timings(timings_path);
  int line = 0;
  for (string query; getline(queries, query);) {
    const auto start = std::chrono::steady_clock::now();
    line++;
    enquire.set_query(parser.parse_query(query));
    const Xapian::MSet hits = enquire.get_mset(0, 10);
    for (auto hit = hits.begin(); hit != hits.end(); ++hit)
      printf("%d Q0 %s %u %.6f xapian\n", line, hit.get_document().get_data().c_str(), hit.get_rank() + 1, hit.get_weight());
    const std::chrono::nanoseconds wall = std::chrono::steady_clock::now() - start;
    timings << line << ' ' << wall.count() << ' ' << cpu_nanoseconds() << '\n';
  }
}

int main(int argc, char** argv) try {
  std::ios::sync_with_stdio(false);
  if (argc == 3 && string(argv[1]) == "index")
    index_pages(argv[2]);
  else if (argc == 5 && string(argv[1]) == "search")
    search(argv[2], argv[3], argv[4]);
  else
    return 2;
} catch (const Xapian::Error& e) {
  std::cerr << e.get_description() << '\n';
  return 1;
}
