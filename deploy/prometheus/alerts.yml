groups:
  - name: coterie
    rules:
      - alert: CoterieDown
        expr: up{job=~"serve|stream|workers"} == 0 or coterie_store_up == 0
        for: 5m
        annotations:
          action: Read the service's log, and check that Kafka and Redis answer.

      - alert: CoterieIngestStalled
        expr: sum(coterie_stream_lag_batches) > 0 and sum(increase(coterie_stream_batches_total[5m])) == 0
        for: 5m
        annotations:
          action: Batches wait and none is folded. Read the stream service's log, then restart it.

      - alert: CoterieLagGrowing
        expr: sum(coterie_stream_lag_batches) > 1000 and sum(deriv(coterie_stream_lag_batches[10m])) > 0
        for: 15m
        annotations:
          action: Events come faster than they are folded. Start another agent, or slow the replay.

      - alert: CoterieWorkersStale
        expr: coterie_clock_timestamp_seconds - coterie_analysed_timestamp_seconds > 2 * 3600
        for: 30m
        annotations:
          action: Results trail the study's clock. Read the workers' log, or start another worker.

      - alert: CoterieRejectsHigh
        expr: >-
          sum by (study) (delta(coterie_records{outcome="rejected"}[15m]))
          / sum by (study) (delta(coterie_records_received[15m]) > 0) > 0.05
        for: 15m
        annotations:
          action: See the reasons and senders with `coterie refusals`, and mend the producer.

      - alert: CoteriePostsRefused
        expr: >-
          delta(coterie_requests_refused{reason!~"over_limit|unavailable"}[1h]) > 0
          and delta(coterie_requests_refused[1h] offset 1h) > 0
        annotations:
          action: A sender keeps being refused, so its data is not arriving. `coterie refusals` names it.

      - alert: CoterieStudySilent
        expr: >-
          coterie_users_reporting{state="heard"} == 0
          and ignoring (state) coterie_users_reporting{state="silent"} > 0
          and on (study) coterie_study_live == 1
        for: 15m
        annotations:
          action: Nobody has been heard in this stream for a day. Check the proxy, its certificate and the gateway.

      - alert: CoterieUsersSilent
        expr: >-
          coterie_users_reporting{state="silent"} > 0
          and ignoring (state) coterie_users_reporting{state="heard"} > 0
          and on (study) coterie_study_live == 1
        for: 1d
        annotations:
          action: Some participants are silent in this stream. `coterie health` names them; ask them to check their phones.

      - alert: CoterieOffRoster
        expr: >-
          coterie_off_roster_senders > min_over_time(coterie_off_roster_senders[1d])
          and on (study) coterie_study_live == 1
        for: 15m
        annotations:
          action: A new id sends events and is not on the roster. `coterie health` names it; add it, or mend the sender.

      - alert: CoterieStrayClocks
        expr: coterie_stray_clocks > 0
        for: 15m
        annotations:
          action: Some devices report days far from the others'. `coterie status` names them; set their clocks.

      - alert: CoterieStoreNearlyFull
        expr: coterie_store_used_bytes / (coterie_store_capacity_bytes > 0) > 0.85
        for: 10m
        annotations:
          action: Give the store more room, or export and delete a finished study.

      - alert: CoteriePredictionUnderBaseline
        expr: >-
          max by (study) (coterie_prediction_score_ratio{model="auto", lead="0", measure="top1"})
          < max by (study) (coterie_prediction_score_ratio{model=~"last-heard|last-place|usual-place", lead="0", measure="top1"}) - 0.01
        for: 6h
        annotations:
          action: Check the study's time zone and --max-silence, and look for silent phones.
