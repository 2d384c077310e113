import { h, ref } from "vue";

export default {
  props: ["name"],
  setup({ name }) {
    const article = ref(), notice = ref("Loading…");
    fetch(`/api/${name}.json`).then((response) => response.json()).then(
      (data) => ([article.value, document.title] = [data, data.title]),
      () => (notice.value = "We are sorry, but something went wrong on our side. Please come back later."),
    );
    const section = ({ title, paragraphs }) => [h("h2", { id: title.toLowerCase().replaceAll(" ", "-") }, title), paragraphs.map((text) => h("p", text))];
    return () => (article.value ? h("article", [h("h1", article.value.title), article.value.sections.map(section)]) : h("p", notice.value));
  },
};
