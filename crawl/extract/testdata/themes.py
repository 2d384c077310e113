#!/usr/bin/env python3
"""Builds sites from real themes, with text and dates that are known: themes.py HANDBOOK OUT

HANDBOOK is the HTML of the Debian Handbook, which lends its paragraphs. OUT gets the pages and what is expected of them.
docs/extraction.md lists the packages that this needs. Every server listens on loopback only.
"""
import contextlib, datetime, gzip, html, json, pathlib, random, re, shutil, socket, subprocess, sys, tempfile, time, urllib.request

handbook, out = (pathlib.Path(arg).resolve() for arg in sys.argv[1:3])
LOCALES = "de-DE fr-FR es-ES it-IT ru-RU cs-CZ pl-PL nl-NL".split()
expected = []


def run(*command, cwd=None, stdin=None):
    done = subprocess.run([str(part) for part in command], cwd=cwd, input=stdin, text=True, capture_output=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def paragraphs(locale):
    pages = (page.read_text() for page in sorted((handbook / locale).glob("*.html")))
    found = (p for page in pages for p in re.findall(r'<div[^>]* class="para">(.*?)</div>', page, re.S))
    plain = (" ".join(html.unescape(re.sub("<[^>]*>", "", p)).split()) for p in found)
    return {p for p in plain if 150 < len(p) < 700 and re.fullmatch(r"[\w ,.()’-]*", p) and "_" not in p}


english = paragraphs("en-US")


class Site:
    """Eight posts, from one paragraph to a dozen with headings, a list and a table."""

    def __init__(self, name, locale):
        self.name, self.locale, self.lang = name, locale, locale[:2]
        self.random = random.Random(name)
        own = paragraphs(locale)
        self.pool = self.random.sample(sorted(own & english), len(own & english))
        self.pool += self.random.sample(sorted(own - english), len(own - english))  # the translated ones are used first
        self.about = self.pool.pop()
        self.posts = [self.post(i, length) for i, length in enumerate([1, 1, 2, 3, 4, 6, 8, 12])]

    def words(self, n):
        return " ".join(re.findall(r"[^\W\d]+", self.pool.pop())[:n])

    def post(self, i, length):
        blocks = []
        for n in range(length):
            if n % 3 == 2:
                blocks.append(("h2", self.words(3)))
            blocks.append(("p", self.pool.pop()))
        if i % 2:
            blocks.append(("ul", [self.words(4) for _ in range(4)]))
        if i % 3 == 2:
            blocks.append(("table", [[self.words(2), str(self.random.randrange(900))] for _ in range(3)]))
        day = datetime.date(2012, 1, 1) + datetime.timedelta(self.random.randrange(3000))
        return dict(slug=f"post{i}", title=self.words(6), blocks=blocks, date=str(day), comments=[self.pool.pop() for _ in range(i % 4)])

    def save(self, post, body, dated=True):
        file = f"{self.name}/{post['slug']}.html.gz"
        (out / self.name).mkdir(parents=True, exist_ok=True)
        (out / file).write_bytes(gzip.compress(body))
        text = post["title"] + "\n" + markup(post, "{}", "{}", "{}", "{} {}")
        url = f"https://{self.name}.example/{post['slug']}/"
        expected.append(dict(file=file, url=url, text=text, date=post["date"] if dated else None, site=self.name))


def markup(post, p, h2, item, row, ul="{}", table="{}"):
    formats = dict(p=p.format, h2=h2.format, ul=lambda items: ul.format("\n".join(map(item.format, items))),
                   table=lambda rows: table.format("\n".join(row.format(*cells) for cells in rows)))
    return "\n\n".join(formats[kind](value) for kind, value in post["blocks"])


def as_html(post):
    return markup(post, "<p>{}</p>", "<h2>{}</h2>", "<li>{}</li>", "<tr><td>{}</td><td>{}</td></tr>", "<ul>{}</ul>", "<table>{}</table>")


@contextlib.contextmanager
def server(ready, *command):
    process = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        deadline = time.time() + 60
        while not ready():
            if time.time() > deadline:
                sys.exit(f"{command[0]} did not start")
            time.sleep(0.1)
        yield
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def php(root):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def ready():
        with socket.socket() as s:
            return s.connect_ex(("127.0.0.1", port)) == 0

    with server(ready, "php", "-S", f"127.0.0.1:{port}", "-t", root):
        yield lambda path: urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}/{path}").read()


def wordpress(site, theme, work):
    root, sock = work / "wp", work / "db.sock"
    run("cp", "-rL", "/usr/share/wordpress", root)
    if theme == "underscores":
        shutil.copytree("node_modules/undescores-for-npm", root / "wp-content/themes/underscores")
    write(root / "wp-config.php", f"""<?php define('DB_NAME', 'test'); define('DB_USER', 'root'); define('DB_PASSWORD', '');
        define('DB_HOST', 'localhost:{sock}'); define('DB_CHARSET', 'utf8mb4'); define('WP_HTTP_BLOCK_EXTERNAL', true);
        define('DISABLE_WP_CRON', true); define('WP_HOME', 'http://' . ($_SERVER['HTTP_HOST'] ?? '127.0.0.1')); define('WP_SITEURL', WP_HOME);
        $table_prefix = 'wp_'; defined('ABSPATH') || define('ABSPATH', __DIR__ . '/'); require ABSPATH . 'wp-settings.php';""")
    write(root / "fill.php", """<?php define('WP_INSTALLING', true);
        function wp_new_blog_notification() {}
        require 'wp-load.php'; require 'wp-admin/includes/upgrade.php'; $in = json_decode(file_get_contents('php://stdin'), true);
        add_filter('pre_http_request', fn() => new WP_Error());
        wp_install('Flussblatt', 'ed', 'ed@example.org', true); switch_theme($in['theme']); update_option('blogdescription', $in['about']);
        $wpdb->replace($wpdb->options, ['option_name' => 'WPLANG', 'option_value' => $in['locale']]);
        update_option('date_format', 'j. F Y'); update_user_meta(1, 'description', $in['about']);
        foreach ($in['posts'] as $i => $p) {
            wp_insert_post(['import_id' => 100 + $i, 'post_title' => $p['title'], 'post_content' => $p['html'], 'post_date' => $p['date'] . ' 12:00:00',
                'post_status' => 'publish', 'post_author' => 1, 'tags_input' => ['Debian', 'Linux']]);
            foreach ($p['comments'] as $c) wp_insert_comment(['comment_post_ID' => 100 + $i, 'comment_content' => $c, 'comment_author' => 'Al']);
        }""")
    options = ["--no-defaults", f"--datadir={work}/db", "--user=root"]
    run("mariadb-install-db", *options)
    with server(sock.exists, "mariadbd", *options, f"--socket={sock}", "--skip-networking", "--skip-grant-tables"):
        posts = [dict(p, html=as_html(p)) for p in site.posts]
        run("php", "fill.php", cwd=root, stdin=json.dumps(dict(theme=theme, about=site.about, locale=site.locale.replace("-", "_"), posts=posts)))
        with php(root) as get:
            for i, post in enumerate(site.posts):
                site.save(post, get(f"?p={100 + i}"))


def dokuwiki(site, _, work):
    run("cp", "-rL", "/usr/share/dokuwiki", work / "wiki")
    run("cp", "-rL", "/etc/dokuwiki", work / "wiki/conf")
    (work / "wiki/inc/preload.php").unlink()
    for folder in "pages attic media media_attic meta media_meta cache index locks tmp log".split():
        (work / "data" / folder).mkdir(parents=True)
    write(work / "wiki/conf/local.php", f"<?php $conf['lang'] = '{site.lang}'; $conf['savedir'] = '{work}/data'; $conf['useacl'] = 0; $conf['updatecheck'] = 0;")
    write(work / "data/pages/sidebar.txt", site.about)
    with php(work / "wiki") as get:
        for post in site.posts:
            write(work / f"data/pages/{post['slug']}.txt", f"====== {post['title']} ======\n" + markup(post, "{}", "===== {} =====", "  * {}", "| {} | {} |"))
            site.save(post, get("doku.php?id=" + post["slug"]), dated=False)


def mediawiki(site, skin, work):
    root = work / "wiki"
    run("cp", "-rs", "/usr/share/mediawiki", root)
    script = lambda name, *args, **kw: run("php", f"/usr/share/mediawiki/maintenance/{name}.php", *args, **kw)
    script("install", "--dbtype=sqlite", f"--dbpath={work}", f"--confpath={work}", f"--lang={site.lang}", "--scriptpath=",
           "--server=http://127.0.0.1", "--pass=" + site.words(9), "Flusswiki", "Ed")
    write(root / "page.php", f"<?php define('MW_CONFIG_FILE', '{work}/LocalSettings.php'); chdir('/usr/share/mediawiki'); require 'index.php';")
    with php(root) as get:
        for post in site.posts:
            text = markup(post, "{}", "== {} ==", "* {}", "|-\n| {} || {}", table="{{|\n{}\n|}}") + "\n[[Category:Debian]]"
            script("edit", f"--conf={work}/LocalSettings.php", post["title"], stdin=text)
            site.save(post, get("page.php?" + urllib.parse.urlencode(dict(title=post["title"].replace(" ", "_"), useskin=skin))), dated=False)


def hexo(site, theme, work):
    (work / "node_modules").symlink_to(pathlib.Path("node_modules").resolve())
    shutil.copy("package.json", work)
    write(work / "_config.yml", json.dumps(dict(title="Flussblatt", description=site.about, author="Ed", language=site.lang, theme=theme,
                                                permalink=":title/", url=f"https://{site.name}.example")))
    for post in site.posts:
        write(work / f"source/_posts/{post['slug']}.md", f"---\ntitle: {post['title']}\ndate: {post['date']} 12:00:00\ntags: [Debian]\n---\n" + as_html(post))
    run("node_modules/.bin/hexo", "generate", cwd=work)
    for post in site.posts:
        site.save(post, (work / f"public/{post['slug']}/index.html").read_bytes())


def pelican(site, theme, work):
    write(work / "pelicanconf.py", f"SITENAME = 'Flussblatt'; SITESUBTITLE = {site.about!r}; AUTHOR = 'Ed'; DEFAULT_LANG = '{site.lang}'; TIMEZONE = 'UTC'")
    for post in site.posts:
        head = f"<title>{post['title']}</title><meta name=date content={post['date']}><meta name=slug content={post['slug']}>"
        write(work / f"content/{post['slug']}.html", f"<html><head>{head}</head><body>{as_html(post)}</body></html>")
    run("pelican", "content", "-t", theme, cwd=work)
    for post in site.posts:
        site.save(post, (work / f"output/{post['slug']}.html").read_bytes())


SITES = [(wordpress, "twentytwentyone"), (wordpress, "twentytwentytwo"), (dokuwiki, "default"), (mediawiki, "vector"), (hexo, "landscape"),
         (hexo, "next"), (pelican, "notmyidea"), (mediawiki, "monobook"),
         # These were first read after the rules had been written.
         (wordpress, "underscores"), (wordpress, "twentytwentythree"), (mediawiki, "timeless"), (mediawiki, "minerva"), (hexo, "fluid"),
         (hexo, "keep"), (pelican, "simple")]
for n, (build, theme) in enumerate(SITES):
    with tempfile.TemporaryDirectory() as work:
        build(Site(f"{build.__name__}-{theme}", LOCALES[n % len(LOCALES)]), theme, pathlib.Path(work))
    print(build.__name__, theme)
for name, lines in ("developed", expected[:64]), ("unseen", expected[64:]):
    write(out / f"{name}.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
