import { createApp, h, ref } from "vue";
import { RouterLink, RouterView, createRouter, createWebHistory } from "vue-router";
import "./site.css";

const menu = ref([]);
fetch("/menu.json").then(async (response) => (menu.value = await response.json()));

const home = () => [h("h1", "Field guide"), h("p", "This guide describes what lives by the river.")];
const routes = [{ path: "/", component: { render: home } }, { path: "/guide/:name", component: () => import("./article.js"), props: true }];
const layout = () => [
  h("nav", h("ul", menu.value.map(({ name, title }) => h("li", h(RouterLink, { to: `/guide/${name}` }, () => title))))),
  h("main", h(RouterView, { key: location.pathname })),
];
createApp({ render: layout }).use(createRouter({ history: createWebHistory(), routes })).mount("#app");
