cases:
  - name: every step passes at once
    path: [diary, changelog, commit]

  - name: a step that fails once is tried again
    steps:
      diary: [failed, completed]
      changelog: [failed, completed]
      commit: [failed, completed]
    path: [diary, diary, changelog, changelog, commit, commit]

  - name: diary keeps failing, so the run pauses
    steps: { diary: failed }
    path: [diary, diary]
    end: paused

  - name: changelog keeps failing, so the run pauses
    steps: { changelog: failed }
    path: [diary, changelog, changelog]
    end: paused

  - name: the commit message is refused twice, so the run pauses and no work is redone
    steps: { commit: failed }
    path: [diary, changelog, commit, commit]
    end: paused

  - name: a pre-commit hook refuses once, and the work goes back to changelog
    steps: { commit: [rejected, completed] }
    path: [diary, changelog, commit, changelog, commit]

  - name: a pre-commit hook keeps refusing, so the run pauses after 2 loops
    steps: { commit: rejected }
    path: [diary, changelog, commit, changelog, commit, changelog, commit]
    end: paused
