// Built from extension/src by make extension.
"use strict";(()=>{async function x(t,e){let n=Object.values(t[e]),i=n.find(({loaded:r})=>r)??n[0];if(!i)throw new Error(`JupyterLab does not share ${e}`);return(await i.get())()}var F=t=>new Set(t.split(/\s+/)),Se=F(`access alias and asc between by datatable declare desc evaluate externaldata
  find from in kind let materialize matches nulls of on or pattern print query_parameters range regex
  restrict search set step to toscalar typeof union view with`),Ce=F("bool datetime decimal double dynamic guid int long real string timespan"),qe=F("true false null"),Te=/^!?(?:(?:contains|startswith|endswith|hasprefix|hassuffix|has)(?:_cs)?|has_any|has_all|between|in)\b~?/,$e=/^(?:0x[\da-f]+|\d+(?:\.(?!\.)\d*)?(?:e[+-]?\d+)?[a-z]*)/i,Me=/^[hH]?@(?:"(?:[^"]|"")*"?|'(?:[^']|'')*'?)/,Le=/^[hH]?(?:"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?)/,G=/^[\p{L}_$][\p{L}\p{N}_]*/u,Re=/^[a-z]+(?:-[a-z]+)*\b/;function Z(t,e){return t.skipTo("```")?(t.match("```"),e.inBlockString=!1):t.skipToEnd(),"string"}function Ie(t,e){return qe.has(e)?"atom":Se.has(e)?"keyword":Ce.has(e)||t.peek()==="("?"builtin":"variableName"}function Ne(t,e){if(e.inBlockString)return Z(t,e);if(t.sol()&&t.match(/^%%kql\b.*/))return"meta";if(t.sol()&&t.match(/^\s*\.[a-z]+(?:-[a-z]+)*/))return"keyword";if(t.eatSpace())return null;if(t.match(/^\/\/.*/))return"comment";let n=e.previous;return e.previous=null,n==="|"&&t.match(Re)?"keyword":n==="."&&t.match(G)?"propertyName":t.match("```")?(e.inBlockString=!0,Z(t,e)):t.match(Me)||t.match(Le)?"string":t.match($e)?"number":t.match(Te)?"keyword":t.match(G)?Ie(t,t.current()):t.match(/^(?:<\||\.\.|[-+*/%=!<>~])/)?"operator":(e.previous=t.next()??null,e.previous==="|"?"operator":"punctuation")}var Q={name:"kql",startState:()=>({inBlockString:!1,previous:null}),token:Ne,languageData:{commentTokens:{line:"//"}}};var D=/^%%kql(?:\s|$)/;async function X(t){let[e,{LanguageSupport:n,StreamLanguage:i},{Compartment:r,EditorState:o,Prec:s}]=await Promise.all([x(t,"@jupyterlab/codemirror"),x(t,"@codemirror/language"),x(t,"@codemirror/state")]),a=new n(i.define(Q));function d(c){let u=new r,p=h=>D.test(h)?a:[];return[s.highest(u.of(p(c))),o.transactionExtender.of(({startState:h,newDoc:f})=>{let[S,$]=[h.doc.line(1).text,f.line(1).text];return D.test(S)===D.test($)?null:{effects:u.reconfigure(p($))}})]}return{id:"kqlite:highlighting",description:"Highlights KQL.",autoStart:!0,requires:[e.IEditorLanguageRegistry,e.IEditorExtensionRegistry],activate(c,u,p){u.addLanguage({name:"kql",displayName:"KQL",alias:["kusto"],mime:"text/x-kql",extensions:["kql","csl"],support:a}),p.addExtension({name:"kqlite:magic",factory:({model:h})=>e.EditorExtensionRegistry.createImmutableExtension(d(h.sharedModel.getSource()))})}}}var R="application/vnd.kqlite.chart.v1+json";function ee({data:t,metadata:e}){let{hover:n}=t[R],{width:i,height:r,alt:o}=e["image/png"],{x_title:s=null,thinned:a=!1,series:d=[]}=JSON.parse(n??"{}"),c=d.filter(({marks:u})=>u.length>0);return{png:String(t["image/png"]),width:i,height:r,alt:o,x_title:s,thinned:a,series:c}}function l(t,e={},...n){let i=document.createElement(t);for(let[r,o]of Object.entries(e))o!==void 0&&i.setAttribute(r,String(o));return i.append(...n),i}function v(t,e,n={}){let i=l("button",{type:"button",...n},t);return i.addEventListener("click",e),i}function M(t,e){t.querySelector('[tabindex="0"]')?.setAttribute("tabindex","-1"),e.tabIndex=0}function m(t){let e={"\n":"\\n","\r":"\\r","	":"\\t"};return t.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,n=>e[n]??`\\u{${n.charCodeAt(0).toString(16)}}`)}function te(t){return t.replaceAll(`\r
`,`
`).replace(/[^\n\t]+/g,m)}function k(t){return t.toLocaleString("en-US")}function b(t,e){return`${k(t)} ${e}${t===1?"":"s"}`}function K(t,e){let n=t.split("`").map((i,r)=>r%2?l("code",{},m(i)):m(i));return l("div",{class:e},...n)}function z(t,e,n,i){let r=i*Math.PI/180;return[t+n*Math.sin(r),e-n*Math.cos(r)]}function C({point:t,rect:e,wedge:n}){return e?[(e[0]+e[2])/2,(e[1]+e[3])/2]:n?z(n[0],n[1],n[2]*.7,(n[3]+n[4])/2):t??[0,0]}function ne(t,[e,n]){if(t.wedge){let[a,d,c,u,p]=t.wedge,h=(Math.atan2(e-a,d-n)*180/Math.PI+360)%360;return h>=u&&h<=p?Math.max(0,Math.hypot(e-a,n-d)-c):Number.POSITIVE_INFINITY}let[i,r,o,s]=t.rect??[...C(t),...C(t)];return Math.hypot(Math.max(i-e,0,e-o),Math.max(r-n,0,n-s))}function ie(t){if(t.rect){let[a,d,c,u]=t.rect;return`M${a},${d}H${c}V${u}H${a}Z`}let[e,n,i,r,o]=t.wedge??[...C(t),5,0,360],s=[(r+o)/2,o].map(a=>`A${i},${i} 0 0 1 ${z(e,n,i,a)}`);return`M${z(e,n,i,r)}${s.join("")}${o-r<360?`L${e},${n}`:""}Z`}var Pe=60,re="http://www.w3.org/2000/svg";function oe(t){let{png:e,width:n,height:i,alt:r}=t,o=l("img",{src:`data:image/png;base64,${e}`,width:n,height:i,alt:r}),s=l("div",{class:"kqlite-chart tex2jax_ignore mathjax_ignore"},o);if(t.series.length===0)return s;let a=document.createElementNS(re,"svg"),d=a.appendChild(document.createElementNS(re,"path"));a.setAttribute("viewBox",`0 0 ${n} ${i}`),a.ariaHidden="true";let c=l("div",{class:"kqlite-tooltip",role:"status"});s.append(a,c),Object.assign(s,{tabIndex:0,role:"group",ariaLabel:"Chart. The arrow keys read its values."});let u;function p(h){h?.mark!==u?.mark&&(u=h,d.setAttribute("d",h?ie(h.mark):""),c.replaceChildren(...h?Ae(t,h):[]),h&&He(c,o,C(h.mark),n))}return s.addEventListener("pointermove",({clientX:h,clientY:f})=>{let S=o.getBoundingClientRect(),$=n/S.width;p(se(t.series,[(h-S.left)*$,(f-S.top)*$],Pe))}),s.addEventListener("pointerleave",()=>p(void 0)),s.addEventListener("blur",()=>p(void 0)),s.addEventListener("keydown",h=>{let f=je(t.series,u,h.key);if(f)p(f);else if(h.key==="Escape")s.closest(".jp-Cell")?.focus();else return;h.preventDefault()}),s}function se(t,e,n){let[i,r]=[void 0,n];for(let o of t)for(let s of o.marks){let a=ne(s,e);a<r&&([i,r]=[{series:o,mark:s},a])}return i}function je(t,e,n){let i=Number.POSITIVE_INFINITY,r={ArrowLeft:-1,ArrowRight:1,Home:-i,End:i}[n],o={ArrowUp:-1,ArrowDown:1}[n],s=e?.series??t[0];if(!s||!(r||o))return;let a=o??(s.marks.length===1?Math.sign(r??0):0);if(e&&a){let u=t.at((t.indexOf(s)+a)%t.length)??s,p=u.marks.find(({x:h})=>h===e.mark.x);return p?{series:u,mark:p}:se([u],C(e.mark),i)}let d=(e?s.marks.indexOf(e.mark):-1)+(r??0),c=s.marks[Math.max(0,Math.min(d,s.marks.length-1))];return c&&{series:s,mark:c}}function Ae(t,{series:e,mark:n}){let i=(...a)=>l("div",{},...a),r=a=>l("bdi",{},m(a)),o=l("span",{class:"kqlite-swatch"});o.style.backgroundColor=e.color??"";let s=[i(o,r(e.name),": ",l("b",{},r(n.value)))];return n.x!==void 0&&s.unshift(i(...t.x_title?[r(t.x_title),": "]:[],r(n.x))),n.anomaly&&s.push(i("Anomaly")),t.thinned&&s.push(i(l("i",{},"One of the points that crowd here"))),s}function He(t,e,[n,i],r){let[o,s]=[12,e.offsetWidth/r],a=(d,c,u)=>`${d+o+c<=u?d+o:Math.max(0,d-o-c)}px`;t.style.left=a(n*s,t.offsetWidth,e.offsetWidth),t.style.top=a(i*s,t.offsetHeight,e.offsetHeight)}var ae=`/* Colours are JupyterLab's variables, so that any theme applies. */

.kqlite-output {
  color: var(--jp-ui-font-color1);
  font-family: var(--jp-ui-font-family);
  font-size: var(--jp-ui-font-size1);
}

.kqlite-output :is(i, small) {
  color: var(--jp-ui-font-color2);
  font-weight: normal;
}

.kqlite-output :focus-visible,
.kqlite-output .kqlite-value:focus {
  outline: 2px solid var(--jp-brand-color1);
  outline-offset: -2px;
}

.kqlite-table {
  /* As wide as the output, however wide the rows are. */
  contain: inline-size;
  font-variant-numeric: tabular-nums;
}

.kqlite-toolbar,
.kqlite-toolbar > span {
  display: flex;
  align-items: center;
  color: var(--jp-ui-font-color2);
}

.kqlite-toolbar {
  flex-wrap: wrap;
  gap: 2px 6px;
  padding: 4px 0;
}

.kqlite-toolbar > :last-child {
  margin-left: auto;
}

.kqlite-table :is(button, input, select) {
  box-sizing: border-box;
  height: 24px;
  padding: 0 6px;
  border: 1px solid transparent;
  border-radius: 3px;
  background: none;
  color: var(--jp-ui-font-color1);
  font: inherit;
}

.kqlite-table input {
  width: 10em;
  border-color: var(--jp-border-color1);
}

.kqlite-table option {
  background: var(--jp-layout-color1);
}

.kqlite-table button:hover,
.kqlite-table button[aria-pressed="true"] {
  background: var(--jp-layout-color2);
  cursor: pointer;
}

.kqlite-table button[aria-disabled="true"] {
  background: none;
  color: var(--jp-ui-font-color3);
  cursor: default;
}

.kqlite-range {
  margin-right: 4px;
}

.kqlite-body {
  display: flex;
  flex-wrap: wrap;
  gap: 8px;
}

.kqlite-rows {
  flex: 3 1 18em;
  min-width: 0;
  max-height: 44em;
  overflow: auto;
  /* Keeps a focused cell from under the header. */
  scroll-padding-top: 3.5em;
  scrollbar-width: thin;
}

.kqlite-rows table {
  border-spacing: 0;
  font-size: inherit;
}

.kqlite-rows :is(th, td) {
  max-width: 44em;
  padding: 3px 10px;
  overflow: hidden;
  border-bottom: 1px solid var(--jp-border-color3);
  line-height: 1.4;
  text-align: left;
  text-overflow: ellipsis;
  white-space: pre;
}

.kqlite-rows [data-align="right"] {
  text-align: right;
}

.kqlite-rows th {
  position: sticky;
  top: 0;
  border-bottom-color: var(--jp-border-color0);
  background: var(--jp-layout-color0);
  font-weight: 600;
  cursor: pointer;
  user-select: none;
}

.kqlite-rows small {
  display: block;
}

.kqlite-rows [aria-sort] small::after {
  color: var(--jp-brand-color1);
  content: " \u25B2" / "";
}

.kqlite-rows [aria-sort="descending"] small::after {
  content: " \u25BC" / "";
}

.kqlite-rows :is(th, tbody tr):hover,
.kqlite-detail .kqlite-value:hover {
  background: color-mix(in srgb, var(--jp-layout-color2) 50%, var(--jp-layout-color0));
}

.kqlite-table:is(:focus-within, :has(.kqlite-detail:not([hidden]))) tbody .kqlite-current {
  background: color-mix(in srgb, var(--jp-brand-color1) 16%, transparent);
}

.kqlite-detail {
  display: flex;
  flex: 2 1 20em;
  flex-direction: column;
  min-width: 0;
  max-height: 44em;
  box-sizing: border-box;
  border: 1px solid var(--jp-border-color2);
  border-radius: 3px;
}

.kqlite-detail header {
  display: flex;
  align-items: center;
  justify-content: space-between;
  padding: 2px 2px 2px 10px;
  border-bottom: 1px solid var(--jp-border-color2);
  font-weight: 600;
}

.kqlite-detail [role="tree"] {
  overflow: auto;
  scrollbar-width: thin;
}

.kqlite-detail [role="treeitem"] {
  --kqlite-indent: calc(var(--kqlite-depth) * 1em);
  display: flex;
  flex-wrap: wrap;
  gap: 0 8px;
  position: relative;
  padding: 2px 8px 2px calc(var(--kqlite-indent) + 1.5em);
  line-height: 1.4;
  overflow-wrap: anywhere;
  white-space: pre-wrap;
}

.kqlite-detail b {
  min-width: calc(9em - var(--kqlite-indent));
  font-weight: 600;
}

.kqlite-detail [aria-expanded] {
  cursor: pointer;
}

.kqlite-detail [aria-expanded]::before {
  position: absolute;
  left: calc(var(--kqlite-indent) + 0.5em);
  content: "\u25B8" / "";
}

.kqlite-detail [aria-expanded="true"]::before {
  content: "\u25BE" / "";
}

.kqlite-footer,
.kqlite-advice {
  margin: 4px 10px;
  color: var(--jp-ui-font-color2);
  font-size: calc(var(--jp-ui-font-size1) - 1px);
}

.kqlite-footer {
  display: flex;
  align-items: center;
  gap: 2em;
  white-space: pre;
}

.kqlite-message {
  flex: 1;
  overflow: hidden;
  color: var(--jp-ui-font-color1);
  text-overflow: ellipsis;
}

.kqlite-notice {
  margin: 0.4em 0;
  padding-left: 0.6em;
  border-left: 3px solid var(--jp-warn-color1);
}

.kqlite-table code {
  font-size: inherit;
}

.kqlite-output .kqlite-table [hidden] {
  display: none;
}

.kqlite-chart {
  position: relative;
  width: fit-content;
  max-width: 100%;
}

.kqlite-chart img {
  display: block;
  max-width: 100%;
  height: auto;
}

.kqlite-chart svg {
  position: absolute;
  inset: 0;
  fill: none;
  stroke: var(--jp-ui-font-color0);
  stroke-width: 1.5;
  pointer-events: none;
}

.kqlite-tooltip:not(:empty) {
  position: absolute;
  width: max-content;
  max-width: 60%;
  padding: 4px 8px;
  border: 1px solid var(--jp-border-color1);
  border-radius: 3px;
  background: var(--jp-layout-color1);
  box-shadow: var(--jp-elevation-z2);
  line-height: 1.5;
  overflow-wrap: anywhere;
  pointer-events: none;
}

.kqlite-swatch {
  display: inline-block;
  width: 0.75em;
  height: 0.75em;
  margin-right: 0.4em;
  border-radius: 2px;
}

@media screen {
  /* The picture is always light, since a saved notebook is read in either theme. This keeps its hues. */
  [data-jp-theme-light="false"] :is(.kqlite-chart img, .kqlite-swatch) {
    filter: invert(93%) hue-rotate(180deg);
  }
}

@media print {
  .kqlite-toolbar,
  .kqlite-footer select {
    display: none;
  }

  .kqlite-rows,
  .kqlite-detail {
    max-height: none;
    overflow: visible;
  }

  .kqlite-rows :is(th, td) {
    position: static;
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
}
`;var B="application/vnd.kqlite.table.v1+json";function le(t){let e=t,n=r=>r===null||typeof y(r)=="string";if(!(e.columns.every(({name:r,type:o})=>typeof r=="string"&&/^[a-z]+$/.test(o))&&e.rows.every(r=>r.length===e.columns.length&&r.every(n))))throw new TypeError("the rows do not fit the columns");return e}function y(t){return typeof t=="string"?t:t.cut}function q(t){return t!==null&&typeof t!="string"}function g(t,{type:e}){let n=t===null?"":y(t);return e==="dynamic"&&n.startsWith('"')?JSON.parse(n):n}function de({type:t}){return["int","long","real","decimal","timespan"].includes(t)}var Oe=new Set(`and asc between by contains datatable desc dynamic evaluate externaldata false find has in let not on or
  print search set step to true union where with`.split(/\s+/)),Fe={"'":"\\'","\\":"\\\\","\n":"\\n","\r":"\\r","	":"\\t"};function T(t){let e=n=>Fe[n]??`\\u${n.charCodeAt(0).toString(16).padStart(4,"0")}`;return`'${t.replace(/['\\\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,e)}'`}function ce(t){return/^[A-Za-z_]\w*$/.test(t)&&!Oe.has(t.toLowerCase())}function ue(t){return ce(t)?t:`[${T(t)}]`}function pe(t,e){return typeof e=="number"?`${t}[${e}]`:ce(e)?`${t}.${e}`:`${t}[${T(e)}]`}function J(t){return/^-?(?:Infinity|\d[\d.:]*(?:E[+-]\d+)?)$|^\w[\w.:-]*$/i.test(t)}function I(t,e,n){return e==="string"||!J(n)?`${t} == ${T(n)}`:e==="real"&&n==="NaN"?`isnan(${t})`:e==="real"?`${t} == ${n.replace(/^(-?)Infinity$/,"real($1inf)")}`:`${t} == ${["bool","int","long"].includes(e)?n:`${e}(${n})`}`}function De(t){return/^[\t\r]|^\s*(?:[=@]|[+-].)/s.test(t)&&!/^[+-]\d+(?:\.\d+)?(?:E[+-]?\d+)?$/i.test(t)}function he(t,e){let i=(e==="string"||e==="dynamic"||!J(t))&&De(t)?`'${t}`:t;return/[,;\t"\r\n]|^ /.test(i)?`"${i.replaceAll('"','""')}"`:i}function me(t,e){let n=t.map(({name:o})=>he(o,"string")),i=e.map(o=>t.map((s,a)=>he(g(o[a]??null,s),s.type))),r=o=>`${o.some(Boolean)?"":'""'}${o.join(",")}\r
`;return`\uFEFF${[n,...i].map(r).join("")}`}var Ke=/"[^"\\]*(?:\\.[^"\\]*)*"?|[[\]{}]|[^\s"[\]{},:]+/g;function V(t,e){let n=e?t.replace(/…$/,"").length:Number.POSITIVE_INFINITY,i={text:"",isCut:e,entries:[]},r=[],o;for(let{0:s,index:a}of t.slice(0,n).matchAll(Ke)){let d=r.at(-1),c=(d?.node??i).entries??[],u=a+s.length>=n;if(d&&(s==="]"||s==="}"))Object.assign(d.node,{text:t.slice(d.start,a+1),isCut:!1}),r.pop();else if(d&&t[d.start]==="{"&&o===void 0)o=N(s);else{let p={text:s,isCut:u};(s==="["||s==="{")&&(Object.assign(p,{text:t.slice(a),isCut:!0,entries:[]}),r.push({node:p,start:a})),c.push([o??c.length,p]),o=void 0}}return i.entries?.[0]?.[1]??{text:t,isCut:e}}function N(t){try{return JSON.parse(t)}catch{return t.slice(1)}}function fe(t){try{return/^\s*[[{]/.test(t)&&!!JSON.parse(t)}catch{return!1}}function P(t,e){let{name:n,type:i}=e,r=ue(n);if(t===null)return{name:n,path:r,text:null,isCut:!1,condition:()=>`isnull(${r})`};if(i==="string")return L(n,r,r,y(t),q(t));if(i!=="dynamic"){let o=y(t);return{name:n,path:r,text:o,isCut:!1,condition:()=>I(r,i,o)}}return y(t).startsWith('"')?L(n,r,`tostring(${r})`,g(t,e),q(t)):ge(n,r,V(y(t),q(t)),!1)}function L(t,e,n,i,r){let o=()=>r?`${n} startswith_cs ${T(i.replace(/…$/,""))}`:I(n,"string",i),s=fe(i)?be(`parse_json(${n})`,V(i,!1),!0):void 0;return{name:t,path:e,text:i,isCut:r,condition:o,parts:s}}function ge(t,e,n,i){let{text:r,isCut:o,entries:s}=n,a=`tostring(${e})`;if(s)return{name:t,path:e,text:r,isCut:o,condition:i?()=>`${a} == tostring(parse_json(${T(r)}))`:()=>L(t,e,a,r,o).condition(),parts:be(e,n,i)};if(o){let c=r.startsWith('"')?N(`${ze(r)}"`):r;return L(t,e,a,`${c}\u2026`,!0)}if(r.startsWith('"'))return L(t,e,a,N(r),!1);if(r==="null")return{name:t,path:e,text:null,isCut:o,condition:()=>`isnull(${e})`};let d=/^-?\d+$/.test(r)&&BigInt.asIntN(64,BigInt(r))!==BigInt(r);return{name:t,path:e,text:r,isCut:o,condition:()=>I(e,"long",d?`${r}.0`:r)}}function ze(t){return/^"[^"\\]*(?:\\(?:u\w{4}|[^u])[^"\\]*)*/.exec(t)?.[0]??'"'}function be(t,{text:e,isCut:n,entries:i=[]},r){if(i.length===0)return;let o=b(i.length,e.startsWith("{")?"key":"item");return{summary:n?`${o}, and the rest is cut`:o,list:()=>i.map(([s,a])=>ge(String(s),pe(t,s),a,r))}}var ye=300,w=-1,j=class{constructor(e,n){this.view=e;this.listener=n;this.node.addEventListener("keydown",i=>this.#d(i)),this.node.addEventListener("focusin",({target:i})=>this.#o(i)),this.node.addEventListener("click",({target:i})=>{i instanceof Element&&i.closest("th")&&this.#n()}),this.node.addEventListener("dblclick",()=>{getSelection()?.removeAllRanges(),this.row&&n.open()})}view;listener;node=l("table",{role:"grid","aria-label":"Query result"});#e=0;#t=0;get row(){return this.view.rows[this.#e]}get position(){return this.#e}get field(){let[e,n]=this.view.columns[this.#t]??[];return n&&this.row&&P(this.row[e??0]??null,n)}render(){let{columns:e,sort:n,page:i,start:r}=this.view,o=this.node.contains(document.activeElement),s=e.map(([d,c])=>{let u=n?.isDescending?"descending":"ascending";return l("th",{...we(c),role:"columnheader","aria-sort":n?.column===d?u:void 0},l("span",{},m(c.name)),l("small",{},c.type))}),a=l("tbody");for(let[d,c]of i.entries()){let u=e.map(([p,h])=>Be(c[p]??null,h));a.append(l("tr",{"aria-rowindex":r+d+2},...u))}this.node.setAttribute("aria-rowcount",String(this.view.rows.length+1)),this.node.replaceChildren(l("thead",{},l("tr",{"aria-rowindex":1},...s)),a),i.length===0?this.#e=w:this.#e!==w&&!i[this.#e-r]&&(this.#e=r),this.#t=Math.max(0,Math.min(this.#t,e.length-1)),this.#r(),o&&this.focus()}focus(){this.#i()?.focus()}enterRows(){this.#e===w&&this.#s(this.view.start,this.#t)}#i(){return this.node.rows[this.#e===w?0:this.#e-this.view.start+1]?.cells[this.#t]}#r(){let e=this.#i();this.node.querySelector(".kqlite-current")?.classList.remove("kqlite-current"),e?.parentElement?.classList.add("kqlite-current"),e&&M(this.node,e)}#o(e){if(!(e instanceof HTMLTableCellElement&&e.parentElement instanceof HTMLTableRowElement))return;let{rowIndex:n}=e.parentElement;this.#e=n===0?w:this.view.start+n-1,this.#t=e.cellIndex,this.#r(),this.listener.select()}#n(){let[e]=this.view.columns[this.#t]??[];this.row?this.listener.open():e!==void 0&&(this.view.toggleSort(e),this.listener.change())}#s(e,n){let{view:i}=this;this.#e=Math.max(w,Math.min(e,i.rows.length-1)),this.#t=Math.max(0,Math.min(n,i.columns.length-1)),this.#e!==w&&!i.page[this.#e-i.start]&&(i.turnTo(this.#e),this.listener.change()),this.focus(),this.#i()?.scrollIntoView({block:"nearest",inline:"nearest"})}#d(e){let[n,i,{start:r,pageSize:o}]=[this.#e,this.#t,this.view],[s,a]=[e.ctrlKey||e.metaKey,Number.POSITIVE_INFINITY],c={ArrowUp:[n===r?w:n-1,i],ArrowDown:[n===w?r:n+1,i],ArrowLeft:[n,i-1],ArrowRight:[n,i+1],PageUp:[Math.max(0,Math.max(n,r)-o),i],PageDown:[Math.max(n,r)+o,i],Home:[s?0:n,0],End:[s?a:n,a]}[e.key];if(!(e.shiftKey||e.altKey)){if(c)this.#s(...c);else if(!s&&(e.key==="Enter"||e.key===" "))this.#n();else return;e.preventDefault()}}};function we(t){return{tabindex:-1,"data-align":de(t)?"right":void 0}}function Be(t,e){let n=g(t,e),i=n.length>ye?`${n.slice(0,ye)}\u2026`:n,r=t===null?l("i",{},"null"):m(i);return l("td",{...we(e),class:"kqlite-value"},r)}var xe=200,A=class{node=l("div",{role:"tree","aria-label":"Fields of the row"});#e=new WeakMap;#t=new Set;constructor(e){this.node.addEventListener("keydown",n=>this.#s(n)),this.node.addEventListener("focusin",({target:n})=>{n instanceof HTMLElement&&this.#e.has(n)&&(M(this.node,n),e(this.#e.get(n)?.field))})}render(e){this.node.replaceChildren(this.#i(e,1)),this.node.firstElementChild instanceof HTMLElement&&M(this.node,this.node.firstElementChild)}reveal(e){let n=[...this.node.children],i=n.find(r=>this.#e.get(r)?.field?.path===e)??n[0];i?.ariaExpanded==="false"&&this.#e.get(i)?.activate?.(),E(i)}#i(e,n){let i=document.createDocumentFragment();for(let o of e.slice(0,xe))i.append(this.#r(o,n)),o.parts&&this.#t.has(o.path)&&i.append(this.#i(o.parts.list(),n+1));let r=e.slice(xe);if(r.length>0){let o=()=>{s.after(this.#i(r,n)),E(s.nextElementSibling),s.remove()},s=this.#o({level:n,activate:o},l("i",{},`Show more of ${b(r.length,"other")}`));i.append(s)}return i}#r(e,n){let{name:i,path:r,text:o,parts:s}=e,a=()=>{let p=u.ariaExpanded==="false";if(u.ariaExpanded=String(p),this.#t[p?"add":"delete"](r),p)u.after(this.#i(s?.list()??[],n+1));else for(;this.#n(u.nextElementSibling)>n;)u.nextElementSibling?.remove()},d=s||o===null?l("i",{},s?.summary??"null"):te(o),c=[l("b",{},m(i)),l("span",{},d)],u=this.#o({field:e,level:n,activate:s&&a},...c);return u.classList.add("kqlite-value"),s&&(u.ariaExpanded=String(this.#t.has(r))),u}#o(e,...n){let i=l("div",{role:"treeitem",tabindex:-1,"aria-level":e.level},...n);return i.style.setProperty("--kqlite-depth",String(e.level-1)),i.addEventListener("click",()=>e.activate?.()),this.#e.set(i,e),i}#n(e){return(e&&this.#e.get(e)?.level)??0}#s(e){let n=e.target;if(!(n instanceof HTMLElement)||e.shiftKey||e.ctrlKey||e.metaKey||e.altKey)return;let i=()=>this.#e.get(n)?.activate?.(),r=()=>{let s=n.previousElementSibling;for(;this.#n(s)>=this.#n(n);)s=s?.previousElementSibling??null;E(s)},o={ArrowDown:()=>E(n.nextElementSibling),ArrowUp:()=>E(n.previousElementSibling),ArrowRight:()=>n.ariaExpanded==="true"?E(n.nextElementSibling):i(),ArrowLeft:n.ariaExpanded==="true"?i:r,Home:()=>E(this.node.firstElementChild),End:()=>E(this.node.lastElementChild),Enter:i," ":i};o[e.key]?.(),e.key in o&&e.preventDefault()}};function E(t){t instanceof HTMLElement&&t.focus()}function W(t){if(/^-?Infinity$/.test(t))return{digits:t.startsWith("-")?-1n:1n,power:400};let[,e,n="",i="0"]=/^(-?\d+)(?:\.(\d+))?(?:E([+-]?\d{1,4}))?$/i.exec(t)??[];return e?{digits:BigInt(e+n),power:Number(i)-n.length}:void 0}function Je(t){let e=/^(-?)(?:(\d+)\.)?(\d+):(\d+):(\d+)(\.\d+)?$/.exec(t);if(!e)return;let[,n,i=0,r,o,s,a=""]=e,d=((Number(i)*24+Number(r))*60+Number(o))*60+Number(s);return W(`${n}${d}${a}`)}function Ve(t,e,n){let i=t[e]??null;if(i===null)return;let r=y(i);switch(n.type){case"int":case"long":case"real":case"decimal":return W(r);case"timespan":return Je(r);case"datetime":return r.replace("Z","");case"dynamic":return W(r)??g(i,n);default:return r}}function ve(t,e){if(typeof t=="string")return typeof e=="string"?+(t>e)-+(t<e):1;if(typeof e=="string")return-1;let n=({digits:i,power:r})=>i*10n**BigInt(r-Math.min(t.power,e.power));return Math.sign(Number(n(t)-n(e)))}function ke(t,e,n,i){let r=t.map(o=>({row:o,key:Ve(o,e,n)}));return r.sort(({key:o},{key:s})=>o===void 0||s===void 0?+(o===void 0)-+(s===void 0):i?ve(s,o):ve(o,s)),r.map(({row:o})=>o)}var U=[20,50,100],H=class{constructor(e){this.table=e;let{columns:n,rows:i}=e;this.rows=i;let r=({type:o},s)=>i.every(a=>!a[s]||o==="dynamic"&&['""',"[]","{}"].includes(String(a[s])));this.empty=new Set(n.flatMap((o,s)=>i.length&&r(o,s)?[s]:[]))}table;rows;sort;hidesEmpty=!1;pageSize=U[0];start=0;empty;#e="";get columns(){return[...this.table.columns.entries()].filter(([e])=>!(this.hidesEmpty&&this.empty.has(e)))}get page(){return this.rows.slice(this.start,this.start+this.pageSize)}turnTo(e){this.start=e-e%this.pageSize}filterBy(e){this.#e=e.toLowerCase(),this.#t()}toggleSort(e){this.sort?.column!==e?this.sort={column:e,isDescending:!1}:this.sort=this.sort.isDescending?void 0:{column:e,isDescending:!0},this.#t()}#t(){let{columns:e,rows:n}=this.table,i=o=>e.some((s,a)=>g(o[a]??null,s).toLowerCase().includes(this.#e));this.rows=n.filter(i);let r=this.sort&&e[this.sort.column];this.sort&&r&&(this.rows=ke(this.rows,this.sort.column,r,this.sort.isDescending)),this.start=0}};var _=[{name:"value",label:"Copy Value",key:"c",text:({text:t})=>t??""},{name:"path",label:"Copy KQL Path",key:"p",text:({path:t})=>t},{name:"where",label:"Copy as where",key:"w",text:t=>`| where ${t.condition()}`}],O=class{constructor(e,n){this.table=e;this.writeClipboard=n;this.#e=new H(e),this.#t=new j(this.#e,{select:()=>this.#p(),open:()=>this.#w(),change:()=>this.#a()});let o=(e.rows.length<e.row_count?`Sorting, filtering and downloading use only the first ${b(e.rows.length,"row")}. `:"")+e.advice.join(" ");this.node.append(this.#x(),l("div",{class:"kqlite-body"},l("div",{class:"kqlite-rows"},this.#t.node),this.#l),l("div",{class:"kqlite-footer"},l("span",{},e.summary),this.#c,this.#v()),o&&K(o,"kqlite-advice"),...e.notices.map(s=>K(s,"kqlite-notice"))),this.node.addEventListener("keydown",s=>this.#E(s)),this.node.addEventListener("contextmenu",({target:s})=>{s instanceof Element&&s.closest(".kqlite-value")?.focus()}),this.#a()}table;writeClipboard;node=l("div",{class:"kqlite-table tex2jax_ignore mathjax_ignore"});#e;#t;#i=new A(e=>this.#y(e));#r;#o;#n=l("input",{type:"search",placeholder:"Filter","aria-label":"Filter rows",title:"Filter rows (/)"});#s=v("Details",()=>this.#h(),{"aria-pressed":!1,title:"Open the row (Enter)"});#d=_.map(e=>v(e.name,()=>this.copy(e),{"aria-label":e.label,title:`${e.label} (${e.key})`}));#m=v("\u2039",()=>this.#b(-1),{"aria-label":"Previous page",title:"Previous page (Page Up)"});#f=v("\u203A",()=>this.#b(1),{"aria-label":"Next page",title:"Next page (Page Down)"});#u=l("span",{class:"kqlite-range",role:"status"});#c=l("span",{class:"kqlite-message",role:"status"});#g=l("span");#l=l("section",{class:"kqlite-detail","aria-label":"Row details",hidden:""},l("header",{},this.#g,v("\xD7",()=>this.#h(),{"aria-label":"Close row details"})),this.#i.node);copy({text:e}){if(!this.#r)return;let[n,i]=[e(this.#r),document.activeElement];this.writeClipboard(n),i instanceof HTMLElement&&i.focus();let r=this.#r.isCut&&n!==this.#r.path;this.#c.textContent=`Copied${r?", for the start of a cut value":""}: ${m(n.slice(0,200))}`}showAll(){let{start:e,pageSize:n}=this.#e;return Object.assign(this.#e,{start:0,pageSize:Number.POSITIVE_INFINITY}),this.#a(),()=>{Object.assign(this.#e,{start:e,pageSize:n}),this.#a()}}#x(){let e=this.#e,n=this.table.rows.length;this.#n.addEventListener("input",()=>{e.filterBy(this.#n.value),this.#a()});let i=v(`Hide ${b(e.empty.size,"empty column")}`,()=>{e.hidesEmpty=!e.hidesEmpty,i.ariaPressed=String(e.hidesEmpty),this.#o=void 0,this.#a()},{"aria-pressed":!1}),r=n>e.pageSize?[this.#m,this.#f]:[];return this.#n.hidden=n<2,i.hidden=e.empty.size===0,l("div",{class:"kqlite-toolbar",hidden:n===0?"":void 0},this.#n,this.#s,i,l("span",{role:"group","aria-label":"Copy"},"Copy",...this.#d),v("Download",()=>this.#k(),{title:"Download these rows as CSV"}),l("span",{role:"group","aria-label":"Pages"},this.#u,...r))}#v(){let e=this.#e,n=U.map(r=>l("option",{value:r},`${r} a page`)),i=l("select",{"aria-label":"Rows per page"},...n);return i.hidden=e.rows.length<=e.pageSize,i.addEventListener("change",()=>{e.pageSize=Number(i.value),e.turnTo(e.start),this.#a()}),i}#a(){let{rows:e,start:n,page:i}=this.#e,r=this.table.rows.length,o=e.length>i.length?`${k(n+1)}\u2013${k(n+i.length)} of `:"";this.#n.value?this.#u.textContent=`${o}${k(e.length)} matching`:this.#u.textContent=o&&o+k(r),this.#m.ariaDisabled=String(n===0),this.#f.ariaDisabled=String(n+i.length===e.length),this.#t.render(),this.#p()}#b(e){let n=this.#e.start+e*this.#e.pageSize;this.#e.rows[n]&&(this.#e.turnTo(n),this.#a())}#y(e){this.#r=e,this.#c.textContent="";for(let n of this.#d)n.ariaDisabled=String(!e)}#p(){let{row:e,field:n,position:i}=this.#t;this.#y(n),!this.#l.hidden&&(this.#g.textContent=e?`Row ${k(i+1)}`:"No row is selected",!(e&&e===this.#o)&&(this.#o=e,this.#i.render(e?this.#e.columns.map(([r,o])=>P(e[r]??null,o)):[])))}#w(){this.#l.hidden=!1,this.#s.ariaPressed="true",this.#t.enterRows(),this.#p(),this.#i.reveal(this.#t.field?.path)}#h(){this.#l.hidden?this.#w():(this.#t.focus(),this.#l.hidden=!0,this.#s.ariaPressed="false")}#k(){let{rows:e}=this.#e,{columns:n,row_count:i}=this.table,r=e.length<i?`result-${e.length}-of-${i}-rows.csv`:"result.csv",o=URL.createObjectURL(new Blob([me(n,e)],{type:"text/csv"}));l("a",{href:o,download:r}).click(),setTimeout(()=>URL.revokeObjectURL(o),6e4);let s=e.flat().filter(q).length,a=s>0?`, with ${b(s,"cut value")}`:"";this.#c.textContent=`Downloaded ${k(e.length)} of ${b(i,"row")}${a}.`}#E(e){let{key:n,target:i}=e,r=e.ctrlKey||e.metaKey,o=i===this.#n||i instanceof HTMLSelectElement,s=_.find(c=>c.key===n),a=!r||n==="c"&&getSelection()?.isCollapsed,d;n==="Escape"&&!(i===this.#n&&this.#n.value)?d=()=>this.#S(i):i===this.#n&&n==="ArrowDown"?d=()=>this.#t.focus():!o&&n==="/"?d=()=>this.#n.focus():!o&&s&&a&&!e.altKey&&(d=()=>this.copy(s)),d&&(e.preventDefault(),d())}#S(e){!this.#l.hidden&&e!==this.#n?this.#h():this.node.closest(".jp-Cell")?.focus()}};var We=40;async function Ee(t){let[{Clipboard:e},n,{Widget:i}]=await Promise.all([x(t,"@jupyterlab/apputils"),x(t,"@jupyterlab/rendermime"),x(t,"@lumino/widgets")]),r=new WeakMap;function o(a,d){if(a===R)return oe(ee(d));let c=new O(le(d.data[B]),e.copyToSystem);return r.set(c.node,c),c.node}class s extends i{constructor(c){super();this.mimeType=c;this.addClass("kqlite-output")}mimeType;async renderModel(c){try{this.node.replaceChildren(o(this.mimeType,c))}catch(u){console.warn("kqlite cannot read this output",u),this.node.replaceChildren(l("pre",{},String(c.data["text/plain"]??u)))}}}return{id:"kqlite:outputs",description:"Shows KQL results as tables to explore and charts to hover over.",autoStart:!0,requires:[n.IRenderMimeRegistry],activate(a,d){document.head.append(l("style",{},ae));let c=({mimeType:u})=>new s(u);d.addFactory({safe:!0,mimeTypes:[B,R],createRenderer:c},We);for(let[u,p]of _.entries()){let h=`kqlite:copy-${p.name}`;a.commands.addCommand(h,{label:p.label,describedBy:{args:{type:"object",properties:{}}},execute(){let f=a.contextMenuHitTest(S=>r.has(S));f&&r.get(f)?.copy(p)}}),a.contextMenu.addItem({command:h,selector:".kqlite-value",rank:u})}window.addEventListener("keydown",Ue,{capture:!0}),window.addEventListener("beforeprint",()=>{for(let u of document.querySelectorAll(".kqlite-table")){let p=r.get(u)?.showAll();p&&window.addEventListener("afterprint",p,{once:!0})}})}}}function Ue({target:t,key:e,ctrlKey:n,metaKey:i,altKey:r,shiftKey:o}){let s=n||i||r||o&&e==="Enter";t instanceof Element&&t.closest(".kqlite-table, .kqlite-chart")&&t.toggleAttribute("data-lm-suppress-shortcuts",!s)}var Y;globalThis._JUPYTERLAB??={};globalThis._JUPYTERLAB.kqlite={init(t){Y=t},async get(){let t=await Promise.all([X(Y),Ee(Y)]);return()=>({__esModule:!0,default:t})}};})();
