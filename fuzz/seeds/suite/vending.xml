<?xml version="1.0" encoding="UTF-8"?>
<abstract-test-cases>
  <abstract-test-case id="1">
    <actions>
      <action>cancel</action>
      <action>refund(0)</action>
    </actions>
  </abstract-test-case>
  <abstract-test-case id="2">
    <actions>
      <action>coin(1)</action>
      <action>coin(1)</action>
      <action>choose(soda)</action>
      <action>serve(soda)</action>
    </actions>
  </abstract-test-case>
</abstract-test-cases>
