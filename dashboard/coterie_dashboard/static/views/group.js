"use strict";
// Why is this a group?

const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

function profileCards({ hours, places, friendship }, size) {
  const clock = Array.from({ length: 24 }, (_, hour) => `${hour}:00`);
  const cells = hours.map((present, at) => [at % 24, Math.floor(at / 24), present]);
  const describe = (hour, day, present) => `${WEEKDAYS[day]} ${clock[hour]}: ${present} of ${size}`;
  const figure = (value) => value.toPrecision(2);
  const scores = Object.entries(friendship).map(([name, [own, usual]]) => [name, figure(own), figure(usual)]);
  const stays = Object.entries(places).map(([place, time]) => [place, time.toFixed(1)]);
  return [
    wide(card("When they meet", "Members who were together in each hour of the last week.",
      chart("Members together by weekday and hour", 220, heatmap(clock, WEEKDAYS, cells, size, describe)))),
    card("Where", stays.length ? "Hours of the last week with most of the group there." : "No place had most of them in the last week.",
      stays.length > 0 && table(["Place", "Hours"], stays)),
    card("Friendship", scores.length ? "From 0 to 1, over the last week, with meetings timed to the hour." : "It is measured by scans, and there are none.",
      scores.length > 0 && table(["Measure", "This group", "Any pair"], scores)),
  ];
}

async function groupView({ id, day }) {
  const found = await ask("groups", { day });
  const group = found.groups.find((one) => one.id === id);
  if (!group) {
    return [heading("No such group", "It has ended, or is another method's. ", el("a", { href: hrefTo("changes") }, "See what changed"), ".")];
  }
  const { members, confidence, meetings } = group;
  const profile = !day && await ask(`groups/${id}/profile`);
  const rows = members.map((user, at) => [userLink(user), ...(confidence ? [percent(confidence[at])] : [])]);
  return [
    heading([dot(id), `Group ${id}`], `${plural(members.length, "member")}, by ${found.method}, from ${found.first_day} to ${found.last_day}.`),
    meetings && wide(card(`At ${meetings.places.join(", ")}`, meetings.times.join(", "), figures({
      Activity: meetings.activity, "Days all met": meetings.all_met, "People above chance": meetings.excess ?? "–",
    }))),
    profile && profileCards(profile, members.length),
    wide(card("Members", confidence && "Confidence is the probability of belonging here and not elsewhere.",
      table(["User", ...(confidence ? ["Confidence"] : [])], pageOf(rows)), pager(rows.length))),
  ];
}
