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

  - name: commit keeps failing, so the run pauses
    steps: { commit: failed }
    path: [diary, changelog, commit, commit]
    end: paused
