# Each alert is quiet while all is well, and then fires.
rule_files: [../../deploy/prometheus/alerts.yml]

tests:
  - interval: 1m
    input_series:
      - series: 'up{job="stream"}'
        values: 1x60 0x60
    alert_rule_test:
      - { alertname: CoterieDown, eval_time: 50m }
      - alertname: CoterieDown
        eval_time: 80m
        exp_alerts:
          - exp_labels: { job: stream }
            exp_annotations:
              action: Read the service's log, and check that Kafka and Redis answer.
  - interval: 1m
    input_series:
      - series: 'coterie_stream_lag_batches'
        values: 5x120
      - series: 'coterie_stream_batches_total'
        values: 0+1x60 60x60
    alert_rule_test:
      - { alertname: CoterieIngestStalled, eval_time: 50m }
      - alertname: CoterieIngestStalled
        eval_time: 80m
        exp_alerts:
          - exp_labels: {}
            exp_annotations:
              action: Batches wait and none is folded. Read the stream service's log, then restart it.
  - interval: 1m
    input_series:
      - series: 'coterie_stream_lag_batches'
        values: 9000-100x60 3000+100x60
    alert_rule_test:
      - { alertname: CoterieLagGrowing, eval_time: 50m }
      - alertname: CoterieLagGrowing
        eval_time: 100m
        exp_alerts:
          - exp_labels: {}
            exp_annotations:
              action: Events come faster than they are folded. Start another agent, or slow the replay.
  - interval: 1m
    input_series:
      - series: 'coterie_clock_timestamp_seconds{study="s"}'
        values: 0+60x300
      - series: 'coterie_analysed_timestamp_seconds{study="s"}'
        values: 0+60x60 3600x240
    alert_rule_test:
      - { alertname: CoterieWorkersStale, eval_time: 150m }
      - alertname: CoterieWorkersStale
        eval_time: 240m
        exp_alerts:
          - exp_labels: { study: s }
            exp_annotations:
              action: Results trail the study's clock. Read the workers' log, or start another worker.
  - interval: 1m
    input_series:
      - series: 'coterie_records_received{study="s"}'
        values: 0+100x120
      - series: 'coterie_records{study="s", outcome="rejected"}'
        values: 0+1x60 60+20x60
    alert_rule_test:
      - { alertname: CoterieRejectsHigh, eval_time: 50m }
      - alertname: CoterieRejectsHigh
        eval_time: 100m
        exp_alerts:
          - exp_labels: { study: s }
            exp_annotations:
              action: See the reasons and senders with `coterie refusals`, and mend the producer.
  - interval: 1m
    input_series:
      - series: 'coterie_store_used_bytes'
        values: 50x60 90x60
      - series: 'coterie_store_capacity_bytes'
        values: 100x120
    alert_rule_test:
      - { alertname: CoterieStoreNearlyFull, eval_time: 50m }
      - alertname: CoterieStoreNearlyFull
        eval_time: 80m
        exp_alerts:
          - exp_labels: {}
            exp_annotations:
              action: Give the store more room, or export and delete a finished study.
  - interval: 1m
    input_series:
      - series: 'coterie_prediction_score_ratio{study="s", model="auto", lead="0", measure="top1"}'
        values: 0.9x400 0.7x400
      - series: 'coterie_prediction_score_ratio{study="s", model="last-place", lead="0", measure="top1"}'
        values: 0.8x800
    alert_rule_test:
      - { alertname: CoteriePredictionUnderBaseline, eval_time: 390m }
      - alertname: CoteriePredictionUnderBaseline
        eval_time: 780m
        exp_alerts:
          - exp_labels: { study: s }
            exp_annotations:
              action: Check the study's time zone and --max-silence, and look for silent phones.
  - interval: 1m
    input_series:
      - series: 'coterie_prediction_score_ratio{study="s", model="auto", lead="0", measure="top1"}'
        values: 0.8x400
      - series: 'coterie_prediction_score_ratio{study="s", model="last-heard", lead="0", measure="top1"}'
        values: 0.85x400
      - series: 'coterie_stray_clocks{study="s"}'
        values: 0x20 1x380
    alert_rule_test:
      - alertname: CoteriePredictionUnderBaseline
        eval_time: 390m
        exp_alerts:
          - exp_labels: { study: s }
            exp_annotations:
              action: Check the study's time zone and --max-silence, and look for silent phones.
      - { alertname: CoterieStrayClocks, eval_time: 20m }
      - alertname: CoterieStrayClocks
        eval_time: 40m
        exp_alerts:
          - exp_labels: { study: s }
            exp_annotations:
              action: Some devices report days far from the others'. `coterie status` names them; set their clocks.
  - interval: 1m
    input_series:
      - series: 'coterie_requests_refused{study="s", reason="revoked_token"}'
        values: 0x10 1x200 1+1x120
    alert_rule_test:
      - { alertname: CoteriePostsRefused, eval_time: 200m }
      - alertname: CoteriePostsRefused
        eval_time: 320m
        exp_alerts:
          - exp_labels: { study: s, reason: revoked_token }
            exp_annotations:
              action: A sender keeps being refused, so its data is not arriving. `coterie refusals` names it.
  - interval: 1m
    input_series:
      - series: 'coterie_users_reporting{study="s", stream="scans", state="heard"}'
        values: 10x60 0x60
      - series: 'coterie_users_reporting{study="s", stream="scans", state="silent"}'
        values: 0x60 10x60
      - series: 'coterie_study_live{study="s"}'
        values: 1x120
      - series: 'coterie_users_reporting{study="old", stream="scans", state="heard"}'
        values: 0x120
      - series: 'coterie_users_reporting{study="old", stream="scans", state="silent"}'
        values: 3x120
      - series: 'coterie_study_live{study="old"}'
        values: 0x120
    alert_rule_test:
      - { alertname: CoterieStudySilent, eval_time: 50m }
      - alertname: CoterieStudySilent
        eval_time: 100m
        exp_alerts:
          - exp_labels: { study: s, stream: scans, state: heard }
            exp_annotations:
              action: Nobody has been heard in this stream for a day. Check the proxy, its certificate and the gateway.
  - interval: 4m
    input_series:
      - series: 'coterie_users_reporting{study="s", stream="scans", state="heard"}'
        values: 9x400
      - series: 'coterie_users_reporting{study="s", stream="scans", state="silent"}'
        values: 0x10 1x390
      - series: 'coterie_study_live{study="s"}'
        values: 1x400
    alert_rule_test:
      - { alertname: CoterieUsersSilent, eval_time: 20h }
      - alertname: CoterieUsersSilent
        eval_time: 26h
        exp_alerts:
          - exp_labels: { study: s, stream: scans, state: silent }
            exp_annotations:
              action: Some participants are silent in this stream. `coterie health` names them; ask them to check their phones.
  - interval: 1m
    input_series:
      - series: 'coterie_off_roster_senders{study="s"}'
        values: 2x60 3x60
      - series: 'coterie_study_live{study="s"}'
        values: 1x120
    alert_rule_test:
      - { alertname: CoterieOffRoster, eval_time: 50m }
      - alertname: CoterieOffRoster
        eval_time: 100m
        exp_alerts:
          - exp_labels: { study: s }
            exp_annotations:
              action: A new id sends events and is not on the roster. `coterie health` names it; add it, or mend the sender.
