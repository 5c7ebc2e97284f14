"""SocialDBC within one session, from each user's sets of days."""


def session_groups(came, observed, regulars, thresholds):
    def distance(one, other):
        either = (came[one] | came[other]) & observed[one] & observed[other]
        return len(either - (came[one] & came[other])) / len(either) if either else 1

    def linked(one, other):
        joint = len(came[one] & came[other])
        return distance(one, other) <= thresholds.epsilon and joint >= thresholds.min_joint_visits

    free, groups = set(regulars), []
    for core in sorted(regulars, key=lambda user: (-len(came[user]), user)):
        near = [other for other in free if distance(core, other) <= thresholds.epsilon]
        if core in free and len(near) >= thresholds.min_points:
            group = [core]
            for other in sorted(set(near) - {core}, key=lambda user: (distance(core, user), user)):
                if all(linked(other, member) for member in group):
                    group.append(other)
            if len(group) >= thresholds.min_group_size:
                groups.append(sorted(group))
                free -= set(group)
    return groups
