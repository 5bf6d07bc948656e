#let input = json(bytes(sys.inputs.report))
#let report = input.page
#let (accent, soft, rule, wash) = (rgb("0d5f87"), rgb("5b636b"), rgb("dedad0"), rgb("f2f0ea"))
#let language = if input.language.match(regex("^[a-z]{2,3}$")) == none { "en" } else { input.language }
#let unspaced = language in ("zh", "ja")

// A character that no font has is given as its code point.
#let plain(string) = input.undrawn.fold(string, (string, character) => string.replace(
  character,
  "<U+" + upper(str(character.to-unicode(), base: 16)) + ">",
))

#set document(title: report.title, date: datetime(..input.date))
#set page(paper: "a4", margin: (x: 2.5cm, y: 2.4cm), numbering: "1")
#set text(
  font: (
    if unspaced { (name: "Libertinus Serif", covers: "latin-in-cjk") } else { "Libertinus Serif" },
    ..input.fonts,
  ),
  size: if unspaced { 10.5pt } else { 11pt },
  lang: language,
  region: input.region,
)
#set par(leading: if unspaced { 0.95em } else { 0.7em }, spacing: 1.25em)
#set list(spacing: 0.9em)
#set enum(spacing: 0.9em)
#show heading: set block(above: 1.7em, below: 0.95em)
#show link: set text(fill: accent)
#show raw: set text(font: ("DejaVu Sans Mono", ..input.fonts))
#show raw.where(block: false): set text(size: 1.02em)

#let marker(cited) = link(label("source-" + str(cited.number)), if cited.is_number {
  text(size: 0.82em, plain(cited.text).replace(" ", "\u{a0}"))
} else {
  text(fill: black, plain(cited.text))
})

#let styled(run) = {
  let words = if run.code { raw(plain(run.text)) } else { plain(run.text) }
  if run.bold { words = strong(words) }
  if run.italic { words = emph(words) }
  if run.link == "" { words } else { link(run.link, words) }
}

#let sentence(span) = {
  [#span.lead#emph(plain(span.label))#span.runs.map(styled).join()]
  if span.markers.len() > 0 {
    if span.markers.first().is_number { "\u{202f}" } else { " " }
    span.markers.map(marker).join() + span.stop
  }
}

#let sentences(row) = row.map(sentence).join()

#let listing(code) = block(width: 100%, inset: 8pt, fill: wash, breakable: code.split("\n").len() > 30, {
  set par(leading: 0.55em)
  set text(dir: ltr)
  raw(plain(code), block: true)
})

#let ruled(content) = {
  set text(size: if content.header.len() > 5 { 0.8em } else { 0.9em }, hyphenate: true)
  set par(leading: if unspaced { 0.75em } else { 0.55em })
  let has-header = content.header.any(cell => cell.runs.any(run => run.text != ""))
  table(
    columns: content.widths.map(share => share * 1fr),
    inset: (x: 5pt, y: 5.5pt),
    align: (x, _) => top + if content.numeric.at(x) { end } else { start },
    stroke: (_, y) => (bottom: if has-header and y == 0 { 0.8pt + soft } else { 0.4pt + rule }),
    ..if has-header { (table.header(..content.header.map(cell => strong(sentence(cell)))),) },
    ..content.rows.flatten().map(cell => table.cell(breakable: false, sentence(cell))),
  )
}

#let captioned(content, main) = {
  if content.caption != none {
    block(sticky: true, below: 0.7em, text(size: 0.92em, strong(sentence(content.caption))))
  }
  main
  if content.note != none {
    block(above: 0.65em, text(size: 0.85em, fill: soft, sentence(content.note)))
  }
}

#let body(content, level) = if content.kind == "chart" {
  let picture = image(bytes(content.svg), format: "svg", width: 100%, alt: content.chart.description)
  block(breakable: false, captioned(content, picture))
} else if content.kind == "table" {
  let characters = content.rows.flatten().map(cell => cell.runs.map(run => run.text.len()))
  let is-long = content.rows.len() > 12 or characters.flatten().sum(default: 0) > 1200
  block(breakable: is-long, captioned(content, ruled(content)))
} else {
  captioned(content, if content.kind == "list" {
    list(..content.rows.map(sentences))
  } else if content.kind == "steps" {
    enum(start: content.start, ..content.rows.map(sentences))
  } else if content.kind == "code" {
    listing(content.rows.map(row => row.first().runs.first().text).join("\n"))
  } else if content.kind == "subheading" {
    for row in content.rows { heading(level: level + 1, outlined: false, sentences(row)) }
  } else {
    for row in content.rows { par(sentences(row)) }
  })
}

#block(below: 1em, text(size: 20pt, weight: "bold", par(leading: 0.5em, plain(report.title))))
#par(text(size: 0.9em, fill: soft, report.date))
#for notice in report.notices { block(width: 100%, inset: 9pt, fill: wash, plain(notice)) }
#context if counter(page).final().first() > 8 and report.parts.len() > 6 {
  outline(title: plain(input.contents))
}

#for part in report.parts {
  heading(level: part.level, plain(part.title))
  part.bodies.map(content => body(content, part.level)).join()
}

#if report.limits.len() > 0 {
  heading(plain(report.limits_title))
  list(..report.limits.map(plain))
}

#if report.entries.len() > 0 { heading(plain(report.sources_title)) }
#for entry in report.entries {
  set text(size: 0.92em)
  set par(leading: if unspaced { 0.75em } else { 0.55em })
  let details = entry.details.map(sentences)
  let words = if entry.title == "" { details.join() } else {
    plain(entry.title) + text(size: 0.92em, fill: soft, details.map(each => " · " + each).join())
  }
  [#block(above: 0.85em, below: 0.85em, if entry.label == "" {
    par(hanging-indent: 2em, words)
  } else {
    grid(columns: (2.4em, 1fr), entry.label, words)
  }) #label("source-" + str(entry.number))]
}

#let calculations = report.entries.filter(entry => entry.listing != "")
#if input.appendix != "" and calculations.len() > 0 {
  heading(plain(input.appendix))
  for entry in calculations {
    heading(level: 2, outlined: false, plain(entry.label + " " + entry.title).trim())
    listing(entry.listing)
  }
}
